"""Times the Python package on a CUDA or ROCm GPU, against PyTorch, SciPy and the same jobs in Rust.

    python benches/python.py target/release/prismfft-bench

It needs the package built for release, PyTorch and SciPy. Every result is checked.
"""

import functools
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.fft
import scipy.signal
import torch

import prismfft
from prismfft import fft, fuse, signal

Call = Callable[[], Any]
SPEECH: dict[str, Any] = {"n_fft": 400, "hop_length": 160}
SAMPLES = 480_000
ROUNDS = 5
JOB_CALLS = 100


def microseconds(calls: list[Call], repetitions: int = 40) -> list[float]:
    """The median wall time of each, called back to back and then waited for. They take turns."""

    def once(call: Call) -> float:
        start = time.perf_counter()
        for _ in range(repetitions):
            result = call()
        result.wait() if isinstance(result, prismfft.Array) else torch.cuda.synchronize()
        return 1e6 * (time.perf_counter() - start) / repetitions

    rounds = [[once(call) for call in calls] for _ in range(ROUNDS + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def check(ours: Any, theirs: Any) -> None:
    ours, theirs = (
        x if torch.is_tensor(x) else torch.tensor(np.asarray(x)) for x in (ours, theirs)
    )
    error = (ours.cuda() - theirs.cuda()).norm() / theirs.norm()
    if not (ours.shape == theirs.shape and error < 1e-4):
        raise SystemExit(f"a result of the shape {ours.shape} is wrong by {error:.1e}")


def compare(name: str, ours: Call, theirs: Call, repetitions: int = 40) -> None:
    check(ours(), theirs())
    own, peer = microseconds([ours, theirs], repetitions)
    print(f"{name:<52}{own:>10.1f}{peer:>10.1f}{own / peer:>8.2f}{peer / own:>8.2f}")


def noise(*shape: int, dtype: Any = torch.float32) -> Any:
    return torch.randn(shape, dtype=dtype, device="cuda")


def stft(y: Any) -> Any:
    return signal.stft(y, pad_mode="reflect", **SPEECH)


def istft(bins: Any) -> Any:
    return signal.istft(bins, length=SAMPLES, **SPEECH)


def log_mel(y: Any) -> Any:
    power = signal.melspectrogram(y, sr=16000, n_mels=80, pad_mode="reflect", **SPEECH)
    return signal.power_to_db(power, top_db=None)


@functools.cache
def tables() -> tuple[Any, Any]:
    """The window and the mel bank."""
    bank = signal.melspectrogram(S=torch.eye(201, device="cuda"), sr=16000, n_mels=80)
    return torch.hann_window(400, device="cuda"), bank.contiguous()


def torch_stft(y: Any) -> Any:
    return torch.stft(y, window=tables()[0], return_complex=True, **SPEECH)


def torch_istft(bins: Any) -> Any:
    return torch.istft(bins, window=tables()[0], length=SAMPLES, **SPEECH)


def torch_log_mel(y: Any) -> Any:
    return 10 * (tables()[1] @ torch_stft(y).abs().square()).clamp(min=1e-10).log10()


def torch_welch(iq: Any) -> Any:
    segments = torch.view_as_complex(iq.float()).unfold(0, 4096, 2048)
    window = torch.hann_window(4096, device="cuda")
    bins = torch.fft.fft((segments - segments.mean(1, keepdim=True)) * window)
    return bins.abs().square().mean(0) / window.square().sum()


def jobs(fft: Any, speech: list[Callable[..., Any]]) -> dict[str, Callable[..., Any]]:
    """By the names that they have in Rust, for prismfft's functions or PyTorch's."""
    log_mel, stft, istft, welch = speech

    def blur(x: Any, h: Any) -> Any:
        return fft.irfft2(fft.rfft2(x) * h, s=x.shape)

    return {
        "log-mel": log_mel,
        "STFT, 64": stft,
        "inverse STFT": istft,
        "STFT, mask": lambda y, mask: istft(stft(y) * mask),
        "Welch": welch,
        "causal": lambda x, h: fft.irfft(fft.rfft(x, 16384) * h)[..., :8192],
        "ifft2(fft2": lambda u, h: fft.ifft2(fft.fft2(u) * h),
        "Richardson": lambda u, b, h: u * blur(b / blur(u, h), h.conj()),
    }


def operands() -> Iterator[list[Any]]:
    y, lens = noise(64, SAMPLES), torch.zeros(4096, 4096, device="cuda")
    lens[:3, :3] = 1 / 9
    yield from [[y], [y], [torch_stft(y)], [y, noise(64, 3001, 201).mT]]
    yield [(4000 * noise(2**26, 2) + 300).short()]
    yield [noise(8, 768, 8192), torch.fft.rfft(noise(768, 16384))]
    yield [noise(8, 2048, 2048, dtype=torch.cfloat), noise(2048, 2048, dtype=torch.cfloat)]
    yield [
        1 + noise(4096, 4096).abs(),
        1 + noise(4096, 4096).abs(),
        torch.fft.rfft2(lens).contiguous(),
    ]


def from_rust(bench: str, device: str, names: list[str]) -> dict[str, float]:
    """The microseconds of the same calls, timed in the same way."""
    command = [bench, "fusion", "--device", device, "--calls", f"--repetitions={JOB_CALLS}"]
    command += [f"--filter={name}" for name in names]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    lines = {name: rf"^{re.escape(name)}.*?([\d.]+) µs" for name in names}
    return {name: float(re.findall(line, printed, re.M)[0]) for name, line in lines.items()}


def whole_jobs(bench: str) -> None:
    ours = jobs(
        fft,
        [log_mel, stft, istft, lambda iq: signal.welch(iq[:, 0] + 1j * iq[:, 1], nperseg=4096)[1]],
    )
    theirs = jobs(torch.fft, [torch_log_mel, torch_stft, torch_istft, torch_welch])
    hip, wgpu = (from_rust(bench, device, list(ours)) for device in ("hip", "wgpu"))
    heads = "".join(f"{head:>16}" for head in ["tensors", "Array, hip", "Array, wgpu"])
    print(f"{'µs, and over Rust':<20}{'PyTorch':>10}{heads}")
    for name, tensors in zip(ours, operands(), strict=True):
        arrays = [
            [prismfft.asarray(x.cpu(), device=device) for x in tensors]
            for device in ("hip", "wgpu")
        ]
        job, peer = fuse(ours[name]), functools.partial(theirs[name], *tensors)
        calls: list[Call] = [functools.partial(job, *each) for each in (tensors, *arrays)]
        for call in calls:
            check(call(), peer())
        times = microseconds([peer], 5) + [microseconds([call], JOB_CALLS)[0] for call in calls]
        cells = (
            f"{own:>10.1f}{own / rust[name]:>6.2f}"
            for own, rust in zip(times[1:], [hip, hip, wgpu], strict=True)
        )
        print(f"{name:<20}{times[0]:>10.1f}{''.join(cells)}", flush=True)


def against_pytorch() -> None:
    small, rows, columns = noise(8, 1024), noise(8, 768, 8192), noise(8, 8192, 768).mT
    for name, x, n, repetitions in [
        ("rfft, 8x1024", small, None, 2000),
        ("rfft, 8x768x8192 padded to 16384", rows, 16384, 40),
        ("the same of a transposed view", columns, 16384, 40),
        ("the same, not padded", columns, None, 40),
        ("rfft, the transpose of 8x768x8192", rows.mT, None, 40),
    ]:
        compare(
            name,
            functools.partial(fft.rfft, x, n),
            functools.partial(torch.fft.rfft, x, n),
            repetitions,
        )
    y, weights = noise(64, SAMPLES).requires_grad_(), noise(64, 80, 3001)

    def gradient(function: Callable[[Any], Any]) -> Call:
        return lambda: torch.autograd.grad(function(y), y, weights)[0]

    compare("log-mel, forward and backward", gradient(fuse(log_mel)), gradient(torch_log_mel))


def scipys_backend() -> None:
    y = np.random.default_rng(0).standard_normal(SAMPLES).astype("f4")
    frames = scipy.signal.ShortTimeFFT.from_window("hann", 16000, 400, 240)
    calls: dict[str, Call] = {
        "ShortTimeFFT.stft": lambda: frames.stft(y),
        "welch": lambda: scipy.signal.welch(y, nperseg=1024)[1],
    }
    for name, call in calls.items():

        def with_backend(call: Call = call) -> Any:
            with scipy.fft.set_backend(prismfft.scipy_backend):
                return call()

        compare(f"SciPy's {name}, with our backend and without", with_backend, call, 1)


if __name__ == "__main__":
    print(f"{prismfft.get_device()}, PyTorch {torch.__version__}, SciPy {scipy.__version__}")
    print(f"{'µs':<52}{'ours':>10}{'peer':>10}{'time':>8}{'speed':>8}")
    against_pytorch()
    scipys_backend()
    whole_jobs(sys.argv[1])
