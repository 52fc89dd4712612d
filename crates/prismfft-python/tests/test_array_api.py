"""The backend with the arrays of other libraries, which SciPy takes under `SCIPY_ARRAY_API`."""

import pytest

PRELUDE = """
    import array_api_strict as xp, numpy as np, scipy.fft, scipy.signal
    import prismfft
    from accuracy import TRANSFORMS, noise

    x = xp.asarray(noise((4, 10), "f4"))
    served, transform = [], prismfft.fft.transform
    prismfft.fft.transform = lambda *all: served.append(all[0]) or transform(*all)
"""


@pytest.mark.parametrize("install", ["set_backend({}).__enter__()", "set_global_backend({})"])
def test_a_foreign_array_gets_scipys_own_result_in_its_own_type(install, run_python):
    program = f"""
    functions = [getattr(scipy.fft, name) for name in TRANSFORMS]
    functions += [scipy.signal.hilbert, lambda x: scipy.fft.rfft(x=x, n=8)]
    expected = [function(x) for function in functions]
    scipy.fft.{install.format("prismfft.scipy_backend")}
    for function, theirs in zip(functions, expected):
        ours = function(x)
        assert type(ours) is type(x) and ours.dtype == theirs.dtype and xp.all(ours == theirs)
    assert type(scipy.fft.fft(np.ones(4))) is type(scipy.fft.dct([1.0, 2.0])) is np.ndarray
    print(*served)
    """
    assert run_python(PRELUDE + program, SCIPY_ARRAY_API="1", PRISMFFT_DEVICE="cpu") == "fft dct\n"


def test_without_the_variable_it_is_served_as_a_numpy_array_like_scipys(run_python):
    program = """
    with scipy.fft.set_backend(prismfft.scipy_backend):
        print(type(scipy.fft.fft(x)).__name__, *served)
    """
    printed = run_python(PRELUDE + program, SCIPY_ARRAY_API="", PRISMFFT_DEVICE="cpu")
    assert printed == "ndarray fft\n"
