"""PyTorch's and CuPy's arrays on a real GPU. It needs both libraries.

TENSOR_DEVICE=cuda pytest on_a_gpu.py with_pytorch.py
"""

import itertools
from contextlib import contextmanager

import cupy
import numpy as np
import pytest
import scipy.fft
import torch
from accuracy import assert_close, assert_conjugate_symmetric, assert_matches_scipy, noise

import prismfft
from prismfft import fft, signal

# About a third of a second.
DELAY_CYCLES = 6 * 10**8


class PyTorch:
    from_dlpack = staticmethod(torch.from_dlpack)

    def upload(self, x):
        return torch.from_numpy(x).cuda()

    def download(self, x):
        assert isinstance(x, torch.Tensor) and x.is_cuda
        return x.cpu().numpy()

    @contextmanager
    def new_stream(self):
        with torch.cuda.stream(torch.cuda.Stream()):
            yield

    def delay(self):
        torch.cuda._sleep(DELAY_CYCLES)

    def is_busy(self):
        return not torch.cuda.current_stream().query()

    def capture(self, work):
        """Returns what the work returned, and a function that replays it and waits."""
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = work()
        return result, lambda: (graph.replay(), torch.cuda.synchronize())

    @contextmanager
    def counting_bytes(self, counts):
        before = torch.cuda.memory_stats()["requested_bytes.all.allocated"]
        yield
        counts.append(torch.cuda.memory_stats()["requested_bytes.all.allocated"] - before)


class CuPy:
    upload = staticmethod(cupy.asarray)
    from_dlpack = staticmethod(cupy.from_dlpack)

    def download(self, x):
        assert isinstance(x, cupy.ndarray)
        return x.get()

    def new_stream(self):
        return cupy.cuda.Stream(non_blocking=True)

    def delay(self):
        source = """extern "C" __global__ void delay(long long cycles) {
            for (long long start = clock64(); clock64() - start < cycles;) {}
        }"""
        cupy.RawKernel(source, "delay")((1,), (1,), (np.int64(DELAY_CYCLES),))

    def is_busy(self):
        return not cupy.cuda.get_current_stream().done

    def capture(self, work):
        stream = cupy.cuda.get_current_stream()
        stream.begin_capture()
        try:
            result = work()
        finally:
            graph = stream.end_capture()
        return result, lambda: (graph.launch(stream), stream.synchronize())

    def counting_bytes(self, counts):
        return cupy.cuda.using_allocator(
            lambda size: counts.append(size) or cupy.get_default_memory_pool().malloc(size)
        )


@pytest.fixture(params=[PyTorch, CuPy])
def library(request):
    return request.param()


@pytest.mark.parametrize(
    "name, shape, dtype, arguments",
    [
        ("fft", (64, 256), "c8", {}),
        ("ifft", (64, 100), "f8", {"n": 128, "norm": "ortho"}),
        ("rfft", (64, 256), "f2", {}),
        ("irfft", (4, 40000), "c8", {"n": 2**16}),
        ("hfft", (64, 33), "c16", {}),
        ("ihfft", (64, 256), "f4", {}),
        ("dct", (64, 32), "c8", {}),
        ("fft", (64, 128), "i4", {}),
        ("fft", (0, 8), "c8", {}),
    ],
)
def test_the_result_is_scipys(library, name, shape, dtype, arguments):
    x = noise(shape, dtype)
    result = getattr(fft, name)(library.upload(x), **arguments)
    assert_matches_scipy(library.download(result), name, x, **arguments)


def test_only_the_result_is_allocated(library):
    x, counts = library.upload(noise((64, 256), "c8")), []
    with library.counting_bytes(counts):
        fft.fft(x)
    assert sum(counts) == x.nbytes


@pytest.mark.parametrize("dtype", ["f4", "f2", "i2", "i1"])
def test_views_and_padding_take_no_copy(library, dtype):
    x = (30 * noise((64, 256), "f4")).astype(dtype)
    shifted = library.upload(np.append(x[0, :1], x))[1:].reshape(x.shape)
    for view in library.upload(x.T.copy()).T, shifted, library.upload(x.repeat(2, 1))[:, 1::2]:
        with library.counting_bytes(counts := []):
            result = fft.rfft(view, 512)
        assert sum(counts) == result.nbytes
        assert_matches_scipy(library.download(result), "rfft", x, n=512)


@prismfft.fuse
def gated(y, gain):
    bins = signal.stft(y, n_fft=64)
    return signal.istft(bins * gain, length=y.shape[-1]), abs(bins).max()


def test_a_graph_replays_a_fused_function(library):
    y = noise((3, 1000), "f4")
    with library.new_stream():
        staged = library.upload(np.zeros_like(y))
        (doubled, peak), replay = library.capture(lambda: gated(staged, 2.0))
        staged[...] = library.upload(y)
        replay()
        assert_close(library.download(doubled), 2 * y)
        assert_close(library.download(peak), gated(y, 2.0)[1])


def test_a_graph_replays_a_gradient():
    y = torch.randn(3, 1000, device="cuda", requires_grad=True)
    graphed = torch.cuda.make_graphed_callables(lambda y: gated(y, 2.0)[0].square(), (y,))
    other = torch.randn_like(y, requires_grad=True)
    graphed(other).sum().backward()
    torch.testing.assert_close(other.grad, 8 * other, atol=1e-4, rtol=0)


def test_our_arrays_speak_dlpack(library):
    x = noise((6, 20), "c8")
    ours = prismfft.asarray(library.upload(x)[:, ::2]) * 2
    assert ours.device.name.startswith("hip")
    for view, expected in [(ours, 2 * x[:, ::2]), (ours[::-1].imag.T, 2 * x[::-1, ::2].imag.T)]:
        assert_close(library.download(library.from_dlpack(view)), expected)
    total = prismfft.fuse(lambda a, b, c: a + b + c)(x[:, ::2], ours, library.upload(x)[:, ::2])
    assert_close(library.download(total), 4 * x[:, ::2])


def check_order(library):
    x = noise((64, 256), "c8")
    source, staged = library.upload(x), library.upload(np.zeros_like(x))
    # The first round compiles and loads every kernel, which may wait for the device.
    for first in True, False:
        staged[...] = 0
        library.delay()
        staged[...] = source
        result = fft.fft(staged)
        assert first or library.is_busy(), "the call waited for the stream"
        staged[...] = 0
        assert_matches_scipy(library.download(result * 1), "fft", x)


def test_work_is_ordered_on_the_default_stream(library):
    check_order(library)


def test_work_is_ordered_on_the_callers_stream(library):
    with library.new_stream():
        check_order(library)


def test_scipys_functions_take_gpu_arrays_through_the_backend(library):
    x = noise((64, 256), "c8")
    with scipy.fft.set_backend(prismfft.scipy_backend):
        result = scipy.fft.fft(library.upload(x))
    assert_matches_scipy(library.download(result), "fft", x)


@pytest.mark.parametrize("name", ["fftn", "ifftn"])
@pytest.mark.parametrize("s", [(1000,), (7, 9), (6, 12), (5, 2, 8), (4, 6, 1)], ids=str)
def test_the_spectrum_of_real_data_is_symmetric(library, name, s):
    x, axes = noise((5, 6, 10), "f4"), tuple(range(3 - len(s), 3))
    result = library.download(getattr(fft, name)(library.upload(x), s, axes))
    assert_conjugate_symmetric(result, axes)
    assert_matches_scipy(result, name, x, s=s, axes=axes)


def use_other_plans(library):
    """Their tables take the place of any that were freed."""
    shapes = [(batch, 1000) for batch in range(65, 154)] + [(64, n) for n in range(1001, 1012)]
    for shape in shapes:
        fft.fft(library.upload(np.ones(shape, "c8")))


def test_a_graph_outlives_the_cache(library):
    x = noise((64, 1000), "c8")
    with library.new_stream():
        staged = library.upload(x)
        first = library.download(fft.fft(staged))
        result, replay = library.capture(lambda: fft.fft(staged))
        use_other_plans(library)
        prismfft.clear_cache()
        for n in range(1012, 1020):
            fft.fft(library.upload(np.ones((64, n), "c8")))
        replay()
        assert library.download(result).tobytes() == first.tobytes()
        assert_matches_scipy(first, "fft", x)


@pytest.mark.parametrize(
    "name, shape, dtype, arguments",
    [
        ("irfft", (4, 40000), "c8", {"n": 2**16}),
        ("hfft", (64, 33), "c8", {"n": 100}),
        ("ifft2", (64, 100), "f4", {}),
    ],
)
def test_a_replay_has_its_temporaries_to_itself(library, name, shape, dtype, arguments):
    x, function = noise(shape, dtype), getattr(fft, name)
    with library.new_stream():
        staged = library.upload(np.zeros_like(x))
        function(staged, **arguments)
        result, replay = library.capture(lambda: function(staged, **arguments))
        # Between them, these take whatever the allocator has free, the largest blocks first.
        sizes = [2**bits for bits in range(20, 8, -1) for _ in range(16)]
        others = [library.upload(np.ones(size, "u1")) for size in sizes]
        staged[...] = library.upload(x)
        replay()
        assert_matches_scipy(library.download(result), name, x, **arguments)
        assert all((library.download(other) == 1).all() for other in others)


def test_the_cache_can_be_cleared_during_a_capture(library):
    x = noise((64, 256), "c8")
    with library.new_stream():
        staged = library.upload(x)
        fft.fft(staged[:, :100])
        fft.fft(staged)
        (result, _), replay = library.capture(lambda: (fft.fft(staged), prismfft.clear_cache()))
        replay()
        assert_matches_scipy(library.download(result), "fft", x)


def test_the_caches_give_way_when_the_library_refuses_the_result(monkeypatch):
    x, library, calls = noise((64, 256), "c8"), PyTorch(), itertools.count()
    staged, empty = library.upload(x), torch.Tensor.new_empty_strided

    def too_large_at_first(like, *layout, **options):
        return empty(like, *(layout if next(calls) else [(2**40,), (1,)]), **options)

    monkeypatch.setattr(torch.Tensor, "new_empty_strided", too_large_at_first)
    assert_matches_scipy(library.download(fft.fft(staged)), "fft", x)


# This comes last, since a capture that fails can leave a library unable to go on.
def test_a_shape_can_first_be_planned_during_a_capture(library):
    x = noise((3, 1021), "c8")
    with library.new_stream():
        staged = library.upload(x)
        prismfft.clear_cache()
        result, replay = library.capture(lambda: fft.fft(staged))
        prismfft.clear_cache()
        replay()
        assert_matches_scipy(library.download(result), "fft", x)
