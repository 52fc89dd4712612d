"""PyTorch's tensors, on the device `TENSOR_DEVICE` or else the CPU: `pytest with_pytorch.py`."""

import os

import numpy as np
import pytest
import torch
from conftest import manual_sample
from torch.autograd import gradcheck, gradgradcheck

import prismfft
from prismfft import fft, fuse, signal

DEVICE = os.environ.get("TENSOR_DEVICE", "cpu")
FRAMING = {"n_fft": 8, "hop_length": 3}


def noise(*shape, dtype=torch.float64, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(shape, dtype=dtype, generator=generator).to(DEVICE)


@pytest.fixture(autouse=True)
def quick_device(on_the_interpreter):
    prismfft.set_device("cpu")
    torch.compiler.reset()


@fuse
def filtered(x, h, gain=1.0):
    bins = fft.rfft(x) * h
    return fft.irfft(bins, x.shape[-1]) * gain, abs(bins).max(-1), bins.real > 0


def torch_filtered(x, h, gain=1.0):
    bins = torch.fft.rfft(x) * h
    return torch.fft.irfft(bins, x.shape[-1]) * gain, bins.abs().amax(-1), bins.real > 0


def log_mel(y):
    return signal.power_to_db(
        signal.melspectrogram(y, sr=100, n_mels=2, pad_mode="reflect", **FRAMING)
    )


def check_gradients(function, *tensors):
    tensors = [x.requires_grad_() for x in tensors]
    assert gradcheck(function, tensors, check_forward_ad=True, check_batched_grad=False)
    assert gradgradcheck(function, tensors, check_fwd_over_rev=True)


@pytest.mark.parametrize("name", [name for name in fft.__all__[:26] if not name.endswith("2")])
def test_the_gradients_of_each_transform(name):
    extent = {"s": (4, 3)} if name.endswith("n") else {"n": 6, "axis": 0}
    function, takes_real = getattr(fft, name), name.startswith(("rfft", "ihfft"))
    for dtype in [torch.float64] + [torch.complex128] * (not takes_real):
        check_gradients(lambda x: function(x, norm="forward", **extent), noise(3, 5, dtype=dtype))
    for type in [1, 2, 3, 4] * ("fft" not in name):
        check_gradients(lambda x, type=type: function(x, type), noise(2, 4))


REAL, COMPLEX = torch.float64, torch.complex128
SIGNALS = {
    "stft": (lambda y: signal.stft(y, pad_mode="reflect", **FRAMING), [(2, 11)], REAL),
    "istft": (lambda z: signal.istft(z, length=10, **FRAMING), [(5, 4)], COMPLEX),
    "log-mel": (log_mel, [(2, 11)], REAL),
    "mfcc": (
        lambda y: signal.mfcc(y, sr=100, n_mels=3, n_mfcc=2, lifter=2, **FRAMING),
        [(11,)],
        REAL,
    ),
    "fftconvolve": (lambda a, b: signal.fftconvolve(a, b, "same"), [(3, 5), (2, 3)], REAL),
    "correlate": (signal.correlate, [(5,), (3,)], COMPLEX),
    "welch": (lambda x: signal.welch(x, nperseg=8, detrend="linear")[1], [(2, 17)], REAL),
    "csd": (lambda x, y: signal.csd(x, y, nperseg=4)[1], [(9,), (9,)], COMPLEX),
    "czt": (lambda x: signal.czt(x, 4, a=0.9), [(5,)], COMPLEX),
    "zoom_fft": (lambda x: signal.zoom_fft(x, 0.5, axis=0), [(5, 2)], REAL),
    "hilbert": (signal.hilbert, [(2, 6)], REAL),
    "resample": (lambda x: signal.resample(x, 4), [(6, 2)], REAL),
    "fused": (lambda x, h: filtered(x.T, h, 0.5)[:2], [(6, 2), (4,)], REAL),
}


def operands(name, *batch):
    _, shapes, dtype = SIGNALS[name]
    return [noise(*batch, *shape, dtype=dtype, seed=seed) for seed, shape in enumerate(shapes)]


@pytest.mark.parametrize("name", SIGNALS)
def test_the_gradients_of_signal_and_fused_functions(name):
    check_gradients(SIGNALS[name][0], *operands(name))


@pytest.mark.parametrize("name", SIGNALS)
def test_vmap_is_a_loop(name):
    function, batches = SIGNALS[name][0], operands(name, 3)
    looped = torch.utils._pytree.tree_map(
        lambda *each: torch.stack(each), *(function(*items) for items in zip(*batches, strict=True))
    )
    torch.testing.assert_close(torch.vmap(function)(*batches), looped)


@pytest.mark.parametrize("device", ["cpu", "interpreter", "wgpu"])
def test_a_tensor_gives_tensors_and_pytorchs_gradients(device):
    prismfft.set_device(device)
    outcomes = []
    for function in filtered, torch_filtered:
        x = noise(4, 16, dtype=torch.float32).requires_grad_()
        h = torch.nn.Parameter(noise(9, dtype=torch.complex64))
        y, peak, signs = function(x, h.conj(), 3.0)
        (y.sum() + (y * x).mean() + peak[1]).backward()
        outcomes.append((y, peak, signs, x.grad, h.grad))
    torch.testing.assert_close(*outcomes)


def test_the_transforms_of_torch_func_compose():
    def through(function):
        def loss(x, h):
            return function(x, h)[0].sin().sum()

        x, h = noise(2, 3, 6), noise(4, dtype=COMPLEX)
        inner = torch.vmap(torch.func.grad(loss, (0, 1)), (0, None))
        return torch.vmap(inner, (1, None))(x, h), torch.func.hessian(loss)(x[0, 0], h.real)

    torch.testing.assert_close(through(filtered), through(torch_filtered))


def test_a_linear_function_keeps_no_input_for_its_gradient():
    x = noise(8).requires_grad_()
    changed = x * 1
    y = fft.dct(changed)
    changed.zero_()
    torch.testing.assert_close(*(torch.autograd.grad(z.sum(), x) for z in (y, fft.dct(x))))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("device", ["cpu", "interpreter"])
def test_sixteen_bit_input(device, dtype):
    prismfft.set_device(device)
    x = noise(4, 31, dtype=dtype)[1:, 1:].requires_grad_()
    ours, theirs = fft.rfft(x), torch.fft.rfft(x.float())
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(y.abs().sum(), x) for y in (ours, theirs)))
    torch.testing.assert_close(fuse(lambda x: x * 2 + 1)(x), x * 2 + 1)


def test_other_kinds_of_tensor():
    x = noise(3, 8, dtype=COMPLEX)
    for tensor in x.conj(), x.conj().imag, x.real.long(), x.real > 0, x[0].expand(2, 8):
        expected = torch.fft.fft(tensor if tensor.is_complex() else tensor.double())
        torch.testing.assert_close(fft.fft(tensor), expected)
    torch.testing.assert_close(fft.fftshift(x), torch.fft.fftshift(x))
    torch.testing.assert_close(filtered(x.real, np.ones(5))[0], x.real)
    assert fft.rfft(torch.empty(3, 8, device="meta")).shape == (3, 5)
    assert fft.rfft(x.real[:0]).shape == (0, 5)
    with pytest.raises(TypeError, match="sparse"):
        fft.fft(x.to_sparse())
    with pytest.raises(TypeError, match="pass it as an argument"):
        fuse(lambda y: y * x)(x)


def test_out():
    x = noise(3, 8, dtype=COMPLEX)
    for out in (
        torch.empty_like(x),
        torch.empty_like(x.T.contiguous()).T,
        torch.empty_like(x).conj(),
    ):
        assert fft.fft(x, out=out) is out
        torch.testing.assert_close(out, torch.fft.fft(x))
    weight, out = noise(3, 8).requires_grad_(), noise(3, 8)
    loss = (weight * out).sum()
    fft.dct(x.real, out=out)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def model(x, h, gain):
    y, peak, _ = filtered(x.sin(), h, gain)
    features = log_mel(fft.dctn(y, s=x.shape)).transpose(-1, -2) * 2
    return features, peak + signal.welch(y, nperseg=4)[1].sum(-1)


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_it_compiles_as_one_graph_with_its_gradients(backend):
    compiled = torch.compile(model, fullgraph=True, backend=backend)
    for rows, gain in [(2, 0.5), (2, 2.0), (3, 3.0)][: 1 if backend == "inductor" else 3]:
        outcomes = []
        for function in compiled, model:
            x, h = noise(rows, 16).requires_grad_(), noise(9).requires_grad_()
            features, peak = function(x, h, gain)
            (features.square().sum() + peak.sum()).backward()
            outcomes.append((features, peak, x.grad, h.grad))
        torch.testing.assert_close(*outcomes)


def test_a_new_float_makes_no_new_graph():
    x, h = noise(2, 16), noise(9)
    compiled = torch.compile(
        lambda gain: filtered(x, h, gain)[0], fullgraph=True, backend="aot_eager"
    )
    for gain in map(float, range(20)):
        torch.testing.assert_close(compiled(gain), torch_filtered(x, h, gain)[0])


def test_the_compiler_may_make_the_first_call(run_python):
    program = f"""
        import prismfft, torch

        x = torch.ones(3, 2, 8, device="{DEVICE}")
        mapped = torch.vmap(lambda x: prismfft.fft.rfft(x).real)
        print(torch.compile(mapped, fullgraph=True, backend="aot_eager")(x).sum().item())
    """
    assert run_python(program, PRISMFFT_DEVICE="cpu") == "48.0\n"


def test_the_manuals_sample_runs(run_python):
    program = manual_sample(1) + "print(clips.grad.shape, bool(clips.grad.isfinite().all()))"
    assert run_python(program, PRISMFFT_DEVICE="cpu") == "torch.Size([4, 16000]) True\n"


def test_the_package_does_not_import_pytorch(run_python):
    program = "import sys, prismfft; prismfft.fft.fft([1.0]); print('torch' in sys.modules)"
    assert run_python(program, PRISMFFT_DEVICE="cpu") == "False\n"


def test_a_gradient_is_that_of_the_function_that_ran():
    masked = fuse(lambda x: x * np.random.rand(3))
    x = torch.ones(3, device=DEVICE, requires_grad=True)
    y = masked(x)
    prismfft.clear_cache()
    y.sum().backward()
    torch.testing.assert_close(x.grad, y.detach())
    torch.testing.assert_close(torch.func.jacrev(masked)(x).diagonal(), masked(x))


def test_the_reference_of_decibels_has_a_gradient():
    check_gradients(lambda S: signal.power_to_db(S, ref=S.max()), noise(2, 3).abs())


def test_a_gradient_of_zeros_that_has_no_memory():
    x = noise(8).requires_grad_()
    loss = torch.cat([x, fft.irfft(fft.rfft(x))]).abs().sum()
    (gradient,) = torch.autograd.grad(loss, x, create_graph=True)
    (gradient**2).sum().backward()
    torch.sgn(fft.dct(x)).sum().backward()
    assert not x.grad.any()


def test_what_has_no_plain_memory_is_refused():
    with pytest.raises(TypeError, match="sparse"):
        signal.fftconvolve(noise(4), noise(4).to_sparse())
    with pytest.raises(TypeError, match=r"torch\.func"):
        torch.autograd.functional.jacobian(fft.dct, noise(4), vectorize=True)


def test_each_of_many_fused_functions_compiles():
    x = noise(4)
    for gain in range(12):
        scaled = fuse(lambda x, gain=gain: x * gain)
        compiled = torch.compile(scaled, fullgraph=True, dynamic=gain > 9, backend="aot_eager")
        torch.testing.assert_close(compiled(x), x * gain)


@pytest.mark.parametrize("is_array", [False, True])
def test_windows_references_and_workers_compile(is_array):
    window = torch.hann_window(8) if is_array else (1.0, 2.0, 3.0, 4.0) * 2

    def job(y):
        power = signal.stft(fft.dct(y, workers=2), window=window, **FRAMING).abs()
        return signal.power_to_db(power, ref=np.max), signal.welch(y, window=window)[1]

    compiled = torch.compile(job, fullgraph=not is_array, backend="aot_eager")
    torch.testing.assert_close(compiled(noise(20)), job(noise(20)))
