"""Random data, and the comparison with SciPy."""

import numpy as np
import scipy.fft

import prismfft

# All of prismfft.fft but its helpers.
TRANSFORMS = [
    name for name in prismfft.fft.__all__ if name.rstrip("2n").endswith(("fft", "ct", "st"))
]


def noise(shape, dtype, seed=1):
    random = np.random.default_rng(seed)
    values = random.normal(size=shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * random.normal(size=shape)
    return values.astype(dtype)


def assert_close(result, expected, dtype=None):
    """Holds a result to a shape, to a dtype, and to a few roundings of that in the L2 norm."""
    result, expected = np.asarray(result), np.asarray(expected)
    assert (result.shape, result.dtype) == (expected.shape, dtype or expected.dtype)
    if result.dtype.kind not in "fc":
        return np.testing.assert_array_equal(result, expected)
    error = np.linalg.norm((result.astype(complex) - expected).ravel())
    assert error <= 16 * np.finfo(result.dtype).eps * np.linalg.norm(
        expected.astype(complex).ravel()
    )


def assert_conjugate_symmetric(spectrum, axes):
    """X[-k] is exactly conj(X[k]), which makes the bins that are their own mirror images real."""
    np.testing.assert_array_equal(np.roll(np.flip(spectrum, axes), 1, axes).conj(), spectrum)


def assert_matches_scipy(result, name, x, **arguments):
    """Holds a result to SciPy's shape and dtype, and to prismfft's bound against long double."""
    function = getattr(scipy.fft, name)
    x, theirs = np.asarray(x), function(x.copy(), **arguments)
    assert (result.shape, result.dtype) == (theirs.shape, theirs.dtype)
    exact = function(x.astype(np.promote_types(x.dtype, np.longdouble)), **arguments)
    epsilon = {32: 2.0**-23, 64: 2 * 2.0**-52}[np.finfo(result.dtype).bits]
    bound = 1.5 * epsilon * np.sqrt(np.log2(max(2 * result.size, 1)) + 1)
    assert np.linalg.norm((result - exact).ravel()) <= bound * np.linalg.norm(exact.ravel())
