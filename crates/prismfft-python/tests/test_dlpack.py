"""Arrays that are on a GPU, against the stand-in. `on_a_gpu.py` has the real libraries."""

import numpy as np
import pytest

import prismfft
from prismfft import fft

PRELUDE = """
        import weakref, numpy as np, standin_cupy as cupy
        from accuracy import assert_conjugate_symmetric, assert_matches_scipy, noise
        import prismfft
        from prismfft import clear_cache, fft
"""


def test_an_array_is_transformed_where_it_lies_on_the_current_stream(run_python, standin):
    program = """
        x = cupy.array(noise((6, 20), "f4"), "f4")
        result = fft.rfft(x)
        assert isinstance(result, cupy.ndarray) and cupy.allocations == [x.nbytes, result.nbytes]
        assert np.isnan(result).all()
        cupy.synchronize()
        assert_matches_scipy(np.asarray(result), "rfft", x)

        shifted = cupy.empty((121,), "f4")[1:].reshape(6, 20)
        shifted[...] = x
        for view in shifted, cupy.array(x.T, "f4").T, cupy.array(x[::-1, ::-1], "f4")[::-1, ::-1]:
            before = len(cupy.allocations)
            again = fft.rfft(view, 32)
            assert cupy.allocations[before:] == [again.nbytes]
            cupy.synchronize()
            assert_matches_scipy(np.asarray(again), "rfft", x, n=32)
    """
    run_python(PRELUDE + program, **standin)


def test_scratch_is_the_librarys_and_a_plan_outlives_its_work(run_python, standin):
    program = """
        x = cupy.array(noise((3, 40000), "c8"), "c8")
        result = fft.irfft(x, 2**16)
        assert len(cupy.allocations) == 3, "the input, the output and scratch"
        clear_cache()
        cupy.synchronize()
        assert_matches_scipy(np.asarray(result), "irfft", x, n=2**16)
    """
    run_python(PRELUDE + program, **standin)


def test_the_spectrum_of_a_real_array_is_symmetric(run_python, standin):
    program = """
        x = cupy.array(noise((6, 20), "f4"), "f4")
        for name in "fft2", "ifft2":
            result = getattr(fft, name)(x)
            assert isinstance(result, cupy.ndarray)
            cupy.synchronize()
            assert_conjugate_symmetric(np.asarray(result), (0, 1))
            assert_matches_scipy(np.asarray(result), name, x)
    """
    run_python(PRELUDE + program, **standin)


def test_the_temporaries_of_a_captured_call_live_as_long_as_its_result(run_python, standin):
    program = """
        x, made = cupy.array(noise((6, 20), "i8"), "i8"), []

        def allocate(size):
            memory = cupy.allocate(size)
            made.append(weakref.ref(memory))
            return memory

        for cupy.capturing in False, True:
            with cupy.using_allocator(allocate):
                result = fft.fft(x, 16)
            print(sum(memory() is not None for memory in made))
            del result
            print(sum(memory() is not None for memory in made))
    """
    # The result, the input as f64, and the half spectrum.
    assert run_python(PRELUDE + program, **standin).split() == ["1", "0", "3", "0"]


def test_a_fused_function_takes_arrays_of_every_kind_together(run_python, standin):
    program = """
        x = noise((3, 6, 20), "f4")
        ours = prismfft.asarray(x[1], device="hip:1")
        sum_of = prismfft.fuse(lambda a, b, c, k: (a + b + c, a * k))
        results = sum_of(x[0], ours, cupy.asarray(x[2]), 2.0)
        cupy.synchronize()
        assert all(isinstance(result, cupy.ndarray) for result in results)
        assert np.array_equal(results, [x[0] + x[1] + x[2], 2 * x[0]])
    """
    run_python(PRELUDE + program, **standin)


def test_our_arrays_are_exported_as_they_lie_and_outlive_their_owner(run_python, standin):
    program = """
        x = noise((6, 20), "c8")
        ours = prismfft.asarray(x, device="hip:1") * 2
        indices = [np.s_[...], np.s_[1:, ::3], np.s_[::-1], np.s_[2, 3]]
        views = [cupy.from_dlpack(ours[index]) for index in indices]
        views.append(cupy.from_dlpack(ours.imag.T))
        assert views[0].data.ptr + 8 * 20 == views[1].data.ptr
        ours.__dlpack__()
        del ours
        others = [prismfft.asarray(np.zeros_like(x), device="hip:1") for _ in range(3)]
        clear_cache()
        for view, expected in zip(views, [2 * x[index] for index in indices] + [2 * x.imag.T]):
            assert np.array_equal(view, expected)
    """
    run_python(PRELUDE + program, **standin)


def test_a_foreign_array_becomes_ours_without_crossing_the_bus(run_python, standin):
    program = """
        x = cupy.array(noise((6, 20), "f4"), "f4")
        with prismfft.monitor() as events:
            ours = prismfft.asarray(fft.dct(x)[:, 1::2].T)
        assert [event[:2] for event in events] == [("run", "hip:1")] * 2
        expected = fft.dct(np.array(x))[:, 1::2].T
        assert ours.device.name == "hip:1" and np.allclose(np.asarray(ours), expected, atol=1e-5)
    """
    run_python(PRELUDE + program, PRISMFFT_DEVICE="cpu", **standin)


def test_only_a_hip_device_speaks_dlpack():
    with pytest.raises(BufferError, match="hip"):
        np.from_dlpack(prismfft.asarray([1.0]))


def test_another_librarys_array_is_not_copied_off_its_gpu():
    class Foreign(np.ndarray):
        def __dlpack_device__(self):
            return 2, 0

    with pytest.raises(TypeError, match="Foreign is on a GPU"):
        fft.fft(np.ones(4).view(Foreign))
