"""The functions of `prismfft.fft` against SciPy's."""

import inspect
import itertools
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
from accuracy import assert_matches_scipy, noise

import prismfft
from prismfft import fft

TRIG = [name for name in fft.__all__ if "fft" not in name]


def takes_real(name):
    return name.startswith(("rfft", "ihfft")) or name in TRIG


def check(name, x, **arguments):
    before = np.array(x)
    assert_matches_scipy(getattr(fft, name)(x, **arguments), name, x, **arguments)
    np.testing.assert_array_equal(x, before)


def test_every_transform_of_scipy_is_there_with_its_signature():
    def parameters(function):
        listed = inspect.signature(function).parameters.values()
        return [(parameter.name, parameter.kind, parameter.default) for parameter in listed]

    theirs = [name for name in scipy.fft.__all__ if name.rstrip("2n").endswith(("fft", "ct", "st"))]
    assert sorted(fft.__all__) == sorted(theirs)
    for name in theirs:
        assert parameters(getattr(fft, name)) == parameters(getattr(scipy.fft, name)), name


@pytest.mark.parametrize("name", fft.__all__)
@pytest.mark.parametrize("device", ["interpreter", "cpu"])
def test_single_precision_with_each_norm_cropped_and_padded(name, device):
    prismfft.set_device(device)
    x = noise((6, 10, 21), np.float32 if takes_real(name) else np.complex64)
    if name.endswith(("2", "n")):
        extents = [{}, {"s": (13, 8), "axes": (2, 0)}, {"s": (-1, 9)}]
    else:
        extents = [{}, {"n": 37, "axis": 1}, {"n": 4, "axis": -3}]
    for extent, norm in zip(extents, ["backward", "ortho", "forward"], strict=True):
        check(name, x, norm=norm, overwrite_x=True, **extent)


@pytest.mark.parametrize("name", ["fft", "rfft2", "irfft", "dct"])
def test_single_precision_on_wgpu(name):
    prismfft.set_device("wgpu")
    check(name, noise((20, 60), np.float32 if takes_real(name) else np.complex64))


@pytest.mark.parametrize("name", TRIG)
def test_each_type_of_dct_and_dst_orthogonalized_or_not(name):
    for type, orthogonalize in itertools.product([1, 2, 3, 4], [False, True]):
        check(name, noise((9, 12), np.float32), type=type, orthogonalize=orthogonalize)


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft", "hfft", "dst"])
@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", "f4", "f8", ">f4", "c8", "c16", ">c16"])
def test_each_dtype(name, dtype):
    x = (abs(noise((8, 16), float)) * 9).astype(dtype) if "c" not in dtype else noise(16, dtype)
    if name == "rfft" and "c" in dtype:
        with pytest.raises(TypeError, match="real"):
            fft.rfft(x)
    else:
        check(name, x)
        check(name, x, n=20)


def test_a_complex_dct_is_that_of_each_part():
    x, arguments = noise((5, 12), np.complex64), {"norm": "ortho", "orthogonalize": False}
    result = fft.dctn(x, **arguments)
    assert_matches_scipy(result.real, "dctn", x.real, **arguments)
    assert_matches_scipy(result.imag, "dctn", x.imag, **arguments)


@pytest.mark.parametrize("name", ["fftn", "rfft", "irfft2", "dctn"])
def test_every_layout_gives_the_same_bits(name):
    function = getattr(fft, name)
    x = np.broadcast_to(noise((12, 10), np.float32 if takes_real(name) else "c8"), (3, 12, 10))
    misaligned = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    misaligned[...] = x
    layouts = [
        x,
        misaligned,
        np.asfortranarray(x),
        x[:, ::-1].copy()[:, ::-1],
        x.repeat(2, axis=2)[:, :, ::2],
        x.astype(x.dtype.newbyteorder()),
    ]
    expected = function(x.copy()).tobytes()
    assert [function(layout).tobytes() == expected for layout in layouts] == [True] * len(layouts)


def assert_same_outcome(name, x, **arguments):
    def outcome(module):
        try:
            return getattr(module, name)(x, **arguments)
        except Exception as error:
            return type(error)

    ours, theirs = outcome(fft), outcome(scipy.fft)
    case = f"{name} of {np.shape(x)} with {arguments}"
    if isinstance(ours, type) or isinstance(theirs, type):
        assert ours is theirs, case
    else:
        np.testing.assert_allclose(ours, theirs, atol=1e-12, strict=True, err_msg=case)


@pytest.mark.parametrize("name", fft.__all__)
def test_odd_shapes_and_axes_give_scipys_result_or_its_exception(name):
    prismfft.set_device("cpu")
    shapes = [(), (0,), (1,), (4,), (0, 3), (3, 0), (1, 1), (3, 1), (2, 3, 4)]
    if name.endswith(("2", "n")):
        lengths = [None, 3, (), (0,), (-1,), (-2,), (2, 5), [1, -1], (2, 2, 2, 2), (1.5,)]
        axes = [None, 0, (), (0, 0), (0, -1), (1, 0), (-4,), (3,), "x", np.array([0])]
        extents = [{"s": s, "axes": listed} for s in lengths for listed in axes]
    else:
        extents = [{"axis": axis} for axis in [0, 1, -4, 3]]
        extents += [{"n": n, "axis": axis} for n in [1, 5, np.int8(2)] for axis in [0, -1, 2]]
    for shape, extent in itertools.product(shapes, extents):
        assert_same_outcome(name, noise(shape, float), **extent)


@pytest.mark.parametrize("name", fft.__all__)
def test_other_odd_arguments_do_too(name):
    prismfft.set_device("cpu")
    x = noise((3, 4), float)
    cases = [{"norm": "none"}, {"workers": -1}, {"workers": 0}, {"workers": -9999}, {"plan": 1}]
    for arguments in [*cases, {"n": -1}, {"n": 2.5}, {"type": 0}, {"type": 5}, {"type": "2"}]:
        assert_same_outcome(name, x, **arguments)
    for other in [x.astype(complex), x.astype(object), np.ma.array(x), np.full((3, 4), "a")]:
        assert_same_outcome(name, other)
    assert_same_outcome(name, x[:, :1], type=1)


def test_long_double_is_refused_and_left_to_scipy_by_the_backend():
    x = noise(8, np.longdouble)
    with pytest.raises(TypeError, match="scipy.fft"):
        fft.fft(x)
    with scipy.fft.set_backend(prismfft.scipy_backend):
        assert scipy.fft.fft(x).dtype == np.clongdouble


def test_the_backend_serves_scipys_own_modules(monkeypatch):
    from scipy import signal

    served, transform = [], fft.transform
    monkeypatch.setattr(fft, "transform", lambda *a: served.append(a[0]) or transform(*a))
    a, b = noise(100, float), noise(21, float)
    with scipy.fft.set_backend(prismfft.scipy_backend):
        result = signal.fftconvolve(a, b)
    assert served == ["rfft", "rfft", "irfft"]
    np.testing.assert_allclose(result, np.convolve(a, b), atol=1e-13)


def test_the_manuals_first_sample_runs(run_python):
    manual = (Path(__file__).parents[3] / "docs/bindings.md").read_text()
    sample = manual.split("```python")[1].split("```")[0]
    afterwards = "print(scipy.fft.fft(np.ones(2, np.clongdouble)).real, round(blurred[9, 9]))"
    assert run_python(sample + afterwards, PRISMFFT_DEVICE="cpu") == "cpu (rustfft)\n[2. 0.] 25\n"
