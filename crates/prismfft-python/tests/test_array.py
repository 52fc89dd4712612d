"""`prismfft.Array` against NumPy."""

import copy
import pickle

import numpy as np
import pytest
from accuracy import assert_close, noise

import prismfft
from prismfft import Array, asarray

DEVICES = ["cpu", "interpreter", "wgpu"]
DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "f2", "f4", "f8", "c8", "c16"]

OF_ANY = [
    "-a + +b", "a - b", "a * b", "a / b", "2 / a - 1j", "a * 0.5 + np.float32(3)", "a**2", "a**-3",
    "a.conj() * b.real + a.imag", "abs(a)", "abs(a) ** 2", "np.angle(a, deg=True)", "np.exp(a)",
    "np.sqrt(a * a.conj())", "np.sin(a) + np.cos(b)", "np.square(a) * np.reciprocal(b)", "a == a",
    "a != b", "a.sum()", "a.sum(0)", "np.mean(a, axis=(0, -1), keepdims=True)", "np.add.reduce(a)",
    "np.where(abs(a) > 1, a, b)", "np.roll(a, (1, -2), (0, 2))", "np.pad(b, (2, 1), 'reflect')",
    "np.broadcast_to(b, (2, 3, 5))", "np.ones_like(a) + np.zeros_like(b)", "a.astype('c16')",
    "np.fft.fft2(a)", "np.fft.ifftshift(a, 1)",
]  # fmt: skip

OF_REALS = [
    "np.log(abs(a)) + np.log2(abs(b)) * np.log10(abs(a))", "abs(a) ** 1.5", "2**a", "np.exp2(a)",
    "np.minimum(a, b)", "np.maximum(a, 0)", "a.clip(-0.5, 1)", "np.clip(a, None, b)", "a.max()",
    "np.min(a, 1)", "np.maximum.reduce(a, axis=2)", "np.hypot(a, b)", "np.arctan2(a, b)",
    "(a < b) & ~(a >= 1) | (b > 0) ^ (a <= 0)", "(a > 0) + (b > 0)", "a * (a > b)",
    "np.rint(8 * a)", "np.floor(8 * a)", "np.ceil(a)", "(50 * a).astype('i2')", "a.astype('f2')",
    "np.round(1e3 * a).astype('i4')", "np.floor(a).astype(bool)", "np.fft.rfft(a, 8, 1, 'ortho')",
]  # fmt: skip


def check(expression, dtype):
    a, b = noise((3, 4, 5), dtype), noise(5, dtype, seed=2)
    result = eval(expression, {"np": np, "a": asarray(a), "b": asarray(b)})
    assert isinstance(result, Array)
    assert_close(result, eval(expression, {"np": np, "a": a, "b": b}))


@pytest.mark.parametrize("expression", OF_ANY + OF_REALS)
@pytest.mark.parametrize("device", ["cpu", "interpreter"])
def test_each_operation_gives_numpys_result(device, expression):
    prismfft.set_device(device)
    for dtype in ["f4", "f8"] + ["c8"] * (expression in OF_ANY):
        check(expression, dtype)


@pytest.mark.parametrize("expression", ["a.conj() * b - 1j", "a[1:, ::-2].imag.max(0) > 0"])
def test_some_on_wgpu(expression):
    prismfft.set_device("wgpu")
    check(expression, "c8")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", DTYPES)
def test_each_type_comes_back_as_it_was(device, dtype):
    info = prismfft.set_device(device)
    x = (np.arange(105) * (20_000_003 if dtype == "i4" else 1)).reshape(3, 5, 7).astype(dtype)
    a = asarray(x)
    assert (a.shape, a.dtype, a.nbytes, a.device, len(a)) == (x.shape, x.dtype, x.nbytes, info, 3)
    for index in [np.s_[...], np.s_[1], np.s_[::-1, 1:, ::-1], np.s_[:, 3, 1::5], np.s_[3:]]:
        np.testing.assert_array_equal(np.asarray(a[index]), x[index], strict=True)


def test_views_compute_nothing_and_take_part_as_they_lie():
    x = noise((4, 5, 6), "c8")
    views = [
        "a[-1]", "a[..., None, 2]", "a[1:3, ::-2, 4:1:-1]", "a[2, 3, 4]", "a[:, 9:]", "a.T",
        "a.imag[1:, 1]", "a.real.transpose(1, 2, 0)", "np.moveaxis(a, 0, -1)", "np.flip(a, 1)",
        "np.swapaxes(a, 0, 1)", "np.expand_dims(a, (0, 2))", "np.squeeze(a[:1, :, :1])",
    ]  # fmt: skip
    a = asarray(x)
    for view in views:
        with prismfft.monitor() as events:
            ours = eval(view, {"np": np, "a": a})
        assert not events
        assert_close(ours, eval(view, {"np": np, "a": x}))
        assert_close(ours * 2, eval(view, {"np": np, "a": x}) * 2)


def test_host_arrays_of_any_layout_are_uploaded():
    x = noise((4, 5, 6), "f4")
    for view in [x.T, x[::-1, ::2], np.broadcast_to(x[0], x.shape), x.astype(">f4"), x[0, 0, 0]]:
        assert_close(asarray(view), view, "f4")
    assert_close(asarray([1, 2]), [1.0, 2.0])
    assert_close(asarray(x, "f2"), x.astype("f2"))
    assert_close(x - asarray(x[0]), x - x[0])
    assert_close(asarray(x) * [1, 2, 3, 4, 5, 6], x * np.arange(1, 7))


def test_integers_give_floats_and_so_never_wrap():
    samples, wide = np.array([30000, -30000], "i2"), np.array([2**31 - 1, 2**24 + 1], "i4")
    assert_close(asarray(samples) * 2, [60000, -60000], "f4")
    np.testing.assert_array_equal(np.asarray(asarray(wide) + 1), wide + 1.0, strict=True)
    assert_close(asarray(wide).max(), wide.max())
    assert_close(asarray(wide) == wide[::-1] - 1, [False, False])
    assert_close(asarray([1e6, -1e6, np.nan, -0.9], "f4").astype("i2"), [32767, -32768, 0, 0], "i2")
    assert_close(np.rint(asarray([2.0**40 + 1.5, 2.0**60, 0.5])), [2.0**40 + 2, 2.0**60, 0])
    assert_close(asarray(np.array([255, 0], "u1").view(bool)).sum(), 1, "f4")


def test_augmented_assignment_makes_a_new_array():
    a = first = asarray(np.ones(3, "f4"))
    a += 1
    assert (float(a[0]), first[1].item(), complex(copy.deepcopy(first)[2])) == (2, 1, 1)


@pytest.mark.parametrize(
    "misuse",
    [
        "np.sort(a)", "np.concatenate([a, a])", "np.tan(a)", "a @ a", "a // 2", "a.reshape(6)",
        "a[[0, 1]]", "a[a > 0]", "a[0] = 1", "bool(a[0, 0])", "float(a)", "np.add(a, 1, out=a)",
        "host += a", "np.add.accumulate(a)", "np.std(a)", "a.sum(dtype='f8')", "a.astype('i8')",
        "(a * 1j).max()", "a * 1j < 1", "(a * 1j).astype('f4')", "a & a", "pickle.dumps(a)",
        "np.where(a > 0)", "np.allclose(a, 1)", "a + 'text'", "np.roll(a, 1)",
        "a + [a[0], a[1]]", "fft.fft([[a[0]], [a[1]]])", "asarray((a, a))", "asarray(None)",
        "asarray([1], int)", "np.sum(a, dtype='f8')",
    ],
)  # fmt: skip
def test_anything_else_is_a_type_error_and_no_download(misuse):
    names = {"np": np, "pickle": pickle, "a": asarray(np.ones((2, 3), "f4")), "host": np.ones(3)}
    with prismfft.monitor() as events, pytest.raises(TypeError):
        exec(misuse, names | {"fft": prismfft.fft, "asarray": asarray})
    assert "download" not in [event.what for event in events]


def test_other_mistakes_have_numpys_errors():
    a = asarray(np.ones((2, 3), "f4"))
    with pytest.raises(ValueError, match="broadcast"):
        a + a.T
    with pytest.raises(IndexError):
        a[2]
    with pytest.raises(np.exceptions.AxisError):
        a.sum(2)
    with pytest.raises(ValueError, match="on interpreter and on cpu"):
        a + asarray([1.0], device="cpu")
    assert not hasattr(a, "reshape")


def test_memory_is_not_reused_while_a_view_of_it_lives():
    x = noise((4, 64), "f4")
    row = (asarray(x) * 2)[1]
    others = [asarray(x) * 0 for _ in range(4)]
    assert_close(row + others[0][0], 2 * x[1])


def test_a_new_exponent_or_bound_is_not_traced_anew():
    a = asarray(np.array([-2, 3], "f4"))
    prismfft.clear_cache()
    for n in range(3, 9):
        assert_close(np.asarray(a ** float(n)), np.array([-2, 3], "f4") ** n)
        assert np.asarray(a.clip(-n, n - 3)).tolist() == [-2, min(n - 3, 3)]
    assert len(prismfft._trace.cache.traces) == 2
    assert np.asarray(a**10**20).tolist() == [np.inf, np.inf]


def test_a_number_is_compared_as_the_array_holds_it():
    assert np.asarray(asarray(np.array([0.1, 0.2], "f2")) == 0.1).tolist() == [True, False]
    with_f64 = prismfft.fuse(lambda x, y: (x == 0.1, y))
    assert with_f64(np.array([0.1], "f4"), np.ones(1))[0].tolist() == [True]
    filled = np.full_like(asarray(np.ones(1, "f4")), 2**24 + 1, dtype="i4")
    assert np.asarray(filled).tolist() == [2**24 + 1]


@pytest.mark.parametrize("name", ["interpreter", "wgpu"])
@pytest.mark.parametrize(("dtype", "bits"), [("f4", 24), ("f8", 40)])
def test_the_sine_of_a_long_tone(name, dtype, bits):
    phases = (np.geomspace(1, 2.0**bits, 20_000) * np.resize([1, -1], 20_000)).astype(dtype)
    for function in [np.sin, np.cos]:
        error = np.asarray(function(asarray(phases, device=name))) - function(phases.astype("f8"))
        assert abs(error).max() < 3 * np.finfo(dtype).eps
    assert np.isnan(np.angle(asarray(np.full(1, np.nan, dtype), device=name)).item())
