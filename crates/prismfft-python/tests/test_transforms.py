"""The functions of `prismfft.fft` against SciPy's."""

import inspect
import itertools
import tracemalloc

import numpy as np
import pytest
import scipy.fft
from accuracy import TRANSFORMS, assert_matches_scipy, noise

import prismfft
from prismfft import fft

TRIG = [name for name in TRANSFORMS if "fft" not in name]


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
    assert sorted(TRANSFORMS) == sorted(theirs)
    for name in theirs:
        *ours, out = parameters(getattr(fft, name))
        assert ours == parameters(getattr(scipy.fft, name)), name
        assert out == ("out", inspect.Parameter.KEYWORD_ONLY, None)


@pytest.mark.parametrize("name", TRANSFORMS)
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
def test_every_layout_of_a_small_array_gives_the_same_bits(name):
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


@pytest.mark.parametrize("name", TRANSFORMS)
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


@pytest.mark.parametrize("name", TRANSFORMS)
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


def views(x):
    return [x.T, x[::-1], x[:, ::2], x[1:, 3:-4], np.broadcast_to(x[0], x.shape), x[:, ::-3].T]


@pytest.mark.parametrize("device", ["cpu", "interpreter"])
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "ihfft", "hfft", "dct"])
def test_views_are_read_as_they_lie(device, name):
    prismfft.set_device(device)
    for dtype in ["f4", "i2"] + ["c8"] * (name not in ("rfft", "ihfft")):
        x = (100 * noise((9, 20), "f8" if dtype == "i2" else dtype)).astype(dtype)
        on_device = prismfft.asarray(x)
        for ours, theirs in zip(views(on_device), views(x), strict=True):
            for n in [None, 6, 25]:
                result = np.asarray(getattr(fft, name)(ours, n=n))
                assert_matches_scipy(result, name, theirs, n=n)


@pytest.mark.parametrize("device", ["cpu", "interpreter"])
def test_a_large_host_array_is_not_copied_first(device):
    prismfft.set_device(device)
    x = noise((512, 256), "f4")
    for name, view, n in [
        ("rfft", x.T, None),
        ("rfft", x, 512),
        ("fft", x, None),
        ("fft", x[::-1], 300),
    ]:
        tracemalloc.start()
        result = getattr(fft, name)(view, n)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < result.nbytes + x.nbytes // 4
        assert_matches_scipy(result, name, view, n=n)


@pytest.mark.parametrize("device", ["cpu", "interpreter", "wgpu"])
@pytest.mark.parametrize("place", [np.array, prismfft.asarray])
def test_out_takes_the_result_in_any_layout_and_may_be_the_input(device, place):
    prismfft.set_device(device)
    x = noise((6, 15), "f4")
    for index in [np.s_[:6, :], np.s_[1:7, :], np.s_[::2, ::-1]]:
        room, expected = place(np.zeros((12, 15), "f4")), np.zeros((12, 15), "f4")
        out, expected[index] = room[index], fft.dct(x)
        assert fft.dct(place(x), out=out) is out
        np.testing.assert_array_equal(room, expected)
    both = place(x)
    fft.dct(both, out=both)
    np.testing.assert_array_equal(both, fft.dct(x))


def test_an_unsuitable_out_is_refused_and_left_alone():
    x, read_only = noise(8, "f4"), np.zeros(5, "c8")
    read_only.flags.writeable = False
    refusals = [
        (np.zeros(5, "c16"), TypeError, "complex64"),
        (np.zeros(8, "c8"), ValueError, "shape"),
        (read_only, ValueError, "read-only"),
        (prismfft.asarray(np.zeros(5, "c8")), TypeError, "NumPy array"),
    ]
    for out, error, words in refusals:
        with pytest.raises(error, match=words):
            fft.rfft(x, out=out)
        assert not np.asarray(out).any()


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
@pytest.mark.parametrize("axes", [None, 0, (-1,), (2, 0), ()])
def test_the_shifts(name, axes):
    x, shift = np.arange(60).reshape(3, 4, 5), getattr(fft, name)
    expected = getattr(np.fft, name)(x, axes) if axes != () else x
    np.testing.assert_array_equal(shift(x.tolist(), axes), expected, strict=True)
    on_device = shift(prismfft.asarray(x, "i2"), axes)
    assert isinstance(on_device, prismfft.Array)
    np.testing.assert_array_equal(np.asarray(on_device), expected.astype("i2"), strict=True)


def test_frequencies_and_fast_lengths():
    np.testing.assert_array_equal(fft.fftfreq(5, 0.1), scipy.fft.fftfreq(5, 0.1))
    np.testing.assert_array_equal(fft.rfftfreq(6, d=2), scipy.fft.rfftfreq(6, d=2))
    assert [fft.next_fast_len(n) for n in (0, 1, 11, 25, 1021)] == [0, 1, 12, 25, 1024]
    assert [fft.next_fast_len(n, real=True) for n in (1, 3, 25, 1021)] == [1, 4, 28, 1024]
    with pytest.raises(ValueError, match="negative"):
        fft.next_fast_len(-1)
