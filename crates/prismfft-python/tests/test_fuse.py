"""Fused functions against the same functions on NumPy's arrays."""

import collections
import enum
import pickle
import random

import numpy as np
import pytest
import scipy.fft
from accuracy import assert_close, assert_conjugate_symmetric, noise

import prismfft
from prismfft import asarray, fft, fuse


@fuse
def step(u, b, h):
    def blur(x, h):
        return fft.irfft2(fft.rfft2(x) * h, s=x.shape)

    return u * blur(b / blur(u, h), h.conj())


def photo_and_lens(shape):
    lens = np.zeros(shape, "f4")
    lens[:2, :3] = 1 / 6
    return 1 + abs(noise(shape, "f4")), scipy.fft.rfft2(lens)


@pytest.mark.parametrize("device", ["cpu", "interpreter", "wgpu"])
def test_fifty_steps_take_one_upload_of_each_input_and_one_download(device):
    name = prismfft.set_device(device).name
    photo, lens = photo_and_lens((24, 40))
    with prismfft.monitor() as events:
        b, h = asarray(photo), asarray(lens)
        u = b
        for _ in range(50):
            u = step(u, b, h)
        result = np.asarray(u)
    runs, moved = [("run", name, 0)] * 50, device != "cpu"
    uploads = [("upload", name, photo.nbytes), ("upload", name, lens.nbytes)]
    assert events == uploads * moved + runs + [("download", name, photo.nbytes)] * moved
    prismfft.set_device("cpu")
    expected = photo.astype(float)
    for _ in range(50):
        expected = step.__wrapped__(expected, photo, lens.astype(complex))
    np.testing.assert_allclose(result, expected, atol=2e-3)


def test_a_plan_shows_its_passes_and_runs_nothing():
    photo, lens = photo_and_lens((256, 256))
    with prismfft.monitor() as events:
        plan = step.plan(photo, photo, h=lens)
    assert (plan.passes, plan.device.name, events) == (5, "interpreter", [])
    assert str(plan).count("pass ") == 5 and '["u", "b", "h"]' in str(plan)


def test_it_is_traced_for_each_shape_and_setting_but_not_for_each_float():
    traces = []

    @fuse
    def scaled(x, gain, times=1):
        traces.append(x.shape)
        return x * gain**times

    x = noise((2, 8), "f4")
    for gain in [0.5, np.float32(3), -2.0]:
        assert_close(scaled(x, gain), x * gain)
    assert len(traces) == 1
    for gain in [1j, 2 - 1j]:
        assert_close(scaled(x[0], gain, times=2), x[0] * gain**2)
    assert_close(scaled(x[1], 1j, times=3), x[1] * -1j)
    assert traces == [(2, 8), (8,), (8,)]


def test_arguments_and_results_may_be_nested():
    Pair = collections.namedtuple("Pair", "low high")

    @fuse
    def ends(signals, options):
        total = sum(signals) * options["gain"]
        return {
            "ends": Pair(total.min(), total.max()),
            "same": [signals[0], None],
            "axis": np.arange(2),
        }

    x = noise((2, 8), "f4")
    result = ends([x[0], asarray(x[1])], {"gain": 2.0})
    assert isinstance(result["ends"].low, prismfft.Array) and result["same"][1] is None
    assert_close(result["ends"].high, 2 * x.sum(0).max())
    assert_close(result["same"][0], x[0])
    assert_close(result["axis"], [0, 1])


def test_constants_take_the_precision_of_the_arrays():
    @fuse
    def diffuse(u, dt, dx):
        k2 = fft.fftfreq(u.shape[0], dx)[:, None] ** 2 + np.fft.rfftfreq(u.shape[1]) ** 2
        return np.fft.irfft2(np.fft.rfft2(u) * np.exp(-k2 * dt), u.shape, (0, 1))

    for dtype in "f4", "f8":
        u = noise((12, 9), dtype)
        assert_close(diffuse(u, 3.0, 0.5), diffuse.__wrapped__(u.astype(float), 3.0, 0.5), dtype)


def test_one_fused_function_joins_another():
    inner = fuse(lambda x, gain: fft.fft(x) * gain)
    outer = fuse(lambda x: fft.ifft(inner(x, 2.0)))
    x = noise((4, 16), "c8")
    assert outer.plan(x).passes == 1
    assert_close(outer(x), 2 * x)


def test_the_spectrum_of_real_data_is_symmetric_here_too():
    x = noise((5, 6, 10), "f4")
    spectrum = fuse(lambda x: fft.fftn(x.T * 2, axes=(0, 2)))(x)
    assert_conjugate_symmetric(spectrum, (0, 2))
    assert_close(spectrum, scipy.fft.fftn(x.T * 2, axes=(0, 2)))


@pytest.mark.parametrize(
    "function, words",
    [
        (lambda x, k: x if x.sum() > 0 else -x, "cannot branch"),
        (lambda x, k: x if k else -x, "cannot branch"),
        (lambda x, k: max(k, 1.0) * x, "cannot branch"),
        (lambda x, k: fft.fft(x, k), "an int"),
        (lambda x, k: np.asarray(x), "cannot branch on it or convert"),
        (lambda x, k: np.sort(x), "numpy.sort"),
        (lambda x, k: x * asarray([1.0]), "pass it as an argument"),
        (lambda x, k: asarray([1.0]) * x, "pass it as an argument"),
        (lambda x, k: fft.fft(x, out=x), "out="),
        (lambda x, k: 1, "must return"),
    ],
)
def test_what_cannot_be_traced_is_a_clear_error(function, words):
    with pytest.raises(TypeError, match=words):
        fuse(function)(np.ones(4, "f4"), 4.0)


def test_other_mistakes_are_clear_too():
    x, kept = np.ones(4, "f4"), []
    fuse(lambda x: kept.append(x) or x)(x)
    with pytest.raises(TypeError, match="escaped"):
        fuse(lambda x: x + kept[0])(x)
    with pytest.raises(TypeError, match="object cannot be an argument"):
        fuse(lambda x, model: x)(x, object())
    with pytest.raises(ValueError, match='"dt" is 1e-60'):
        fuse(lambda x, dt: x * dt)(x, 1e-60)


def test_a_name_stays_text():
    name = '*/ "\n} @compute'
    prismfft.set_device("wgpu")
    assert_close(fuse(lambda **named: named[name] * 2)(**{name: np.ones(2, "f4")}), [2, 2], "f4")


def test_it_pickles_by_its_name():
    assert pickle.loads(pickle.dumps(step)) is step


def random_step(draw, rank):
    axis, other = draw.randrange(rank), draw.randrange(rank)
    before = ":, " * axis
    return draw.choice(
        [
            f"x.transpose({draw.sample(range(rank), rank)})",
            f"np.swapaxes(x, {axis}, {other})",
            f"x[{before}::{draw.choice([-2, -1, 2])}]",
            f"x[{before}None]",
            f"x[{before}-1]",
            f"x.sum({axis}, keepdims={draw.random() < 0.5})",
            f"x - x.mean({axis}, keepdims=True)",
            f"x * np.flip(x, {axis}) + x[0]",
            "x + np.arange(x.size, dtype=float).reshape(x.shape)",
            f"np.roll(x, 1, {axis})",
            f"np.pad(x, {[(draw.randrange(2), 1) for _ in range(rank)]}, 'wrap')",
            f"fft.fft(x, {draw.randrange(2, 7)}, {axis})",
            f"fft.irfftn(x, {[3, 4][: len({axis, other})]}, {list({axis, other})})",
            f"fft.dst(x, axis={axis})",
        ]
    )


@pytest.mark.parametrize("device", ["cpu", "interpreter"])
def test_random_functions_of_transposed_arrays(device):
    prismfft.set_device(device)
    for seed in range(150):
        draw, lines = random.Random(seed), []
        x = expected = noise((3, 4, 5), "f8").transpose(draw.sample(range(3), 3))[
            :: draw.choice([1, -1])
        ]
        while len(lines) < 6 and expected.ndim:
            lines.append(random_step(draw, expected.ndim))
            expected = eval(lines[-1], {"np": np, "fft": scipy.fft, "x": expected})

        def function(x, lines=lines):
            for line in lines:
                x = eval(line, {"np": np, "fft": fft, "x": x})
            return x

        result = np.asarray(fuse(function)(asarray(x)))
        np.testing.assert_allclose(result, expected, 1e-10, 1e-9, err_msg=str(lines), strict=True)


def test_another_layout_is_the_same_function():
    gains = np.arange(3.0)

    @fuse
    def masked(x, z):
        inner = fuse(lambda y: y * x[::-1].T)
        return inner(fft.fft(x.T * gains) * z) * np.random.rand(3)

    x = noise((3, 3), "f8")
    first = masked(x, 1j)
    gains += 1
    assert_close(masked(np.asfortranarray(x), 1j), first)


def test_settings_that_compare_equal_are_told_apart():
    first, second = enum.IntEnum("First", "A"), enum.IntEnum("Second", "B")
    scaled = fuse(lambda x, mode: x * (2 if mode is first.A else 3))
    assert [scaled(np.ones(1), mode)[0] for mode in [first.A, second.B, 1]] == [2, 3, 3]
    same = fuse(lambda table: table)
    assert [type(*same({key: np.ones(1)})) for key in [1, True, 1.0]] == [int, bool, float]
