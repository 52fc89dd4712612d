"""`prismfft.signal` against librosa and SciPy."""

import inspect
import itertools

import librosa
import numpy as np
import pytest
import scipy.signal
from accuracy import assert_close, noise

import prismfft
from prismfft import asarray, fuse, signal


@pytest.fixture(params=["cpu", "interpreter"])
def device(request):
    prismfft.set_device(request.param)


def check(ours, theirs, *arrays, dtype=None, tolerance=None):
    """By itself on host arrays, and fused on a device's. The peer computes in f64."""
    wide = [x.astype(np.promote_types(x.dtype, float)) for x in arrays]
    expected, dtype = theirs(*wide), dtype or theirs(*arrays).dtype
    for result in ours(*arrays), np.asarray(fuse(ours)(*map(asarray, arrays))):
        if tolerance:
            np.testing.assert_allclose(result, expected.astype(dtype), 0, tolerance, strict=True)
        else:
            assert_close(result, expected, dtype)


def check_scipy(name, *arrays, dtype=None, **arguments):
    def with_module(module):
        def function(*arrays):
            result = getattr(module, name)(*arrays, **arguments)
            return result[1] if isinstance(result, tuple) else result

        return function

    check(with_module(signal), with_module(scipy.signal), *arrays, dtype=dtype)


def test_the_arguments_have_the_peers_names_and_defaults():
    def parameters(function):
        return {name: own.default for name, own in inspect.signature(function).parameters.items()}

    for name in signal.__all__:
        if name not in ("melspectrogram", "mfcc"):
            peer = librosa if name in ("stft", "istft", "power_to_db") else scipy.signal
            ours, theirs = parameters(getattr(signal, name)), parameters(getattr(peer, name))
            assert list(ours.items()) == list(theirs.items())
    assert parameters(signal.mfcc) == parameters(librosa.feature.mfcc)


FRAMINGS = [
    {"n_fft": 400, "hop_length": 160, "window": "hann", "center": True},
    {"n_fft": 64},
    {"n_fft": 63, "win_length": 40, "window": ("kaiser", 4), "hop_length": 9},
    {"n_fft": 32, "window": np.hamming(32), "center": False},
    {"n_fft": 32, "win_length": 20, "window": np.hamming},
]


@pytest.mark.parametrize("framing", FRAMINGS, ids=range(len(FRAMINGS)))
@pytest.mark.parametrize("shape, dtype", [((1500,), "f4"), ((2, 1, 777), "f8")])
def test_the_stft_and_its_inverse(device, framing, shape, dtype):
    y = noise(shape, dtype)
    for mode in "constant", "reflect":
        arguments = framing | {"pad_mode": mode}
        check(
            lambda y, a=arguments: signal.stft(y, **a),
            lambda y, a=arguments: librosa.stft(y, **a),
            y,
        )
    bins = librosa.stft(y, **framing) * 1j**0.1
    for length, layout in [(None, bins), (shape[-1], np.ascontiguousarray(bins)), (500, bins)]:
        arguments = framing | {"length": length}
        check(
            lambda z, a=arguments: signal.istft(z, **a),
            lambda z, a=arguments: librosa.istft(z, **a),
            layout,
        )


def test_the_stfts_dtype_and_out():
    y = noise(300, "f4")
    expected = librosa.stft(y.astype(float), n_fft=32)
    assert_close(signal.stft(y, n_fft=32, dtype=complex), expected)
    assert_close(signal.istft(expected, dtype="f4", length=300), y)
    for order in "CF":
        out = np.empty(expected.shape, "c8", order)
        assert signal.stft(y, n_fft=32, out=out) is out
        assert_close(out, expected, "c8")


@pytest.mark.parametrize(
    "arguments",
    [
        {"sr": 16000, "n_fft": 400, "hop_length": 160, "n_mels": 80, "pad_mode": "reflect"},
        {"n_fft": 128, "n_mels": 12, "power": 1, "fmin": 300, "fmax": 9000, "htk": True},
    ],
    ids=["whisper", "htk"],
)
def test_mel_spectrograms_and_their_coefficients(device, arguments):
    # The second clip is so quiet that the first decides its floor.
    y, exact = noise((2, 3000), "f4") * np.array([[1], [1e-5]], "f4"), {"dtype": float}
    for norm in "slaney", None:
        check(
            lambda y, norm=norm: signal.melspectrogram(y=y, norm=norm, **arguments),
            lambda y, norm=norm: librosa.feature.melspectrogram(
                y=y, norm=norm, **arguments, **exact
            ),
            y,
            dtype="f4",
        )
    for more in {"n_mfcc": 10}, {"n_mfcc": 12, "dct_type": 3, "norm": None, "lifter": 2}:
        check(
            lambda y, more=more: signal.mfcc(y=y, **arguments, **more),
            lambda y, more=more: librosa.feature.mfcc(y=y, **arguments, **more),
            y,
            tolerance=2e-3,
        )


def test_a_spectrogram_may_take_the_place_of_the_signal(device):
    S = noise((2, 33, 7), "f4") ** 2
    check(
        lambda S: signal.melspectrogram(S=S, n_mels=8),
        lambda S: librosa.feature.melspectrogram(S=S, n_mels=8),
        S,
    )
    check(lambda S: signal.mfcc(S=S), lambda S: librosa.feature.mfcc(S=S), S)
    for arguments in {}, {"ref": np.max, "top_db": 20}, {"ref": 3, "amin": 0.1, "top_db": None}:
        check(
            lambda S, a=arguments: signal.power_to_db(S, **a),
            lambda S, a=arguments: librosa.power_to_db(S, **a),
            S,
            tolerance=1e-4,
        )


def test_each_job_of_speech_is_one_pass():
    framing, y = {"n_fft": 400, "hop_length": 160}, np.zeros((2, 16000), "f4")
    bins = signal.stft(y, **framing)
    jobs = [
        (lambda y: np.log10(np.maximum(signal.melspectrogram(y, n_mels=80, **framing), 1e-10)), y),
        (lambda y: abs(signal.stft(y, **framing)) ** 2, y),
        (lambda bins: signal.istft(bins, **framing), bins),
        (
            lambda y, mask: signal.istft(mask * signal.stft(y, **framing), **framing),
            y,
            bins.real.copy(),
        ),
    ]
    assert [fuse(job).plan(*arrays).passes for job, *arrays in jobs] == [1] * 4


def test_integer_samples_cross_the_bus_as_integers():
    y = (3000 * noise(4000, float)).astype("i2")
    functions = [
        signal.stft,
        signal.melspectrogram,
        signal.welch,
        signal.hilbert,
        prismfft.fft.rfft,
    ]
    for function in functions:
        with prismfft.monitor() as events:
            function(y)
        assert events[0] == ("upload", "interpreter", y.nbytes)
    assert_close(signal.stft(y), librosa.stft(y.astype(float)), "c8")
    check_scipy("welch", y)
    check_scipy("hilbert", y)


def test_clips_of_new_lengths_compile_nothing(run_python, standin, tmp_path):
    program = """
        import os, pathlib, numpy as np
        from prismfft import signal

        for samples in 1000, 2345, 170:
            y = np.ones(samples, "f4")
            bins = signal.stft(y, n_fft=32)
            assert np.allclose(signal.istft(bins, length=samples), y, atol=1e-5)
            signal.mfcc(y, n_fft=32, n_mels=8, hop_length=8), signal.welch(y, nperseg=32)
            files = pathlib.Path(os.environ["PRISMFFT_KERNEL_CACHE"]).glob("*.kernel")
            print(bool([file.unlink() for file in files]))
    """
    variables = {"PRISMFFT_DEVICE": "hip", "PRISMFFT_KERNEL_CACHE": str(tmp_path), **standin}
    assert run_python(program, **variables).split() == ["True", "False", "False"]


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"fs": 8e3, "window": ("tukey", 0.25), "nperseg": 50, "noverlap": 7, "nfft": 75},
        {"window": np.hanning(32), "detrend": "linear", "scaling": "spectrum"},
        {"window": "hamming_symmetric", "nperseg": 16, "detrend": False, "return_onesided": False},
    ],
    ids=range(4),
)
def test_spectral_densities(device, arguments):
    x, z = noise((2, 700), "f4"), noise(600, "c16", seed=2)
    check_scipy("welch", x, **arguments)
    check_scipy("welch", x.T, axis=0, **arguments)
    check_scipy("csd", x, x[0, ::-1], **arguments)
    check_scipy("csd", z, z[:400].real, **arguments)
    for y in x, z:
        assert_close(signal.welch(y, **arguments)[0], scipy.signal.welch(y, **arguments)[0])


def test_a_short_signal_is_one_segment():
    with pytest.warns(UserWarning, match="whole signal of 100"):
        assert signal.welch(noise(100, "f4"))[1].shape == (51,)


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_functions_of_a_whole_signal(device, dtype):
    x, result = noise((21, 30), dtype), np.promote_types(dtype, "c8")
    for axis in 0, -1:
        points = x.shape[axis]
        for num, window in [(9, None), (44, "hann"), (10, np.cos), (points, np.arange(points) / 9)]:
            check_scipy("resample", x, dtype=dtype, num=num, axis=axis, window=window)
        for N in None, 8, 41:
            check_scipy("hilbert", x.real, N=N, axis=axis)
        for name, arguments in [
            ("czt", {}),
            ("czt", {"m": 12, "w": np.exp(-0.1j), "a": 0.99j}),
            ("zoom_fft", {"fn": 0.5}),
            ("zoom_fft", {"fn": [10, 20], "m": 7, "fs": 100, "endpoint": True}),
        ]:
            # SciPy rounds the phases of its chirp more than we do.
            check(
                lambda x, name=name, a=arguments, axis=axis: getattr(signal, name)(
                    x, axis=axis, **a
                ),
                lambda x, name=name, a=arguments, axis=axis: getattr(scipy.signal, name)(
                    x, axis=axis, **a
                ),
                x,
                dtype=result,
                tolerance=1000 * np.finfo(dtype).eps * (1 if dtype == "f4" else 10),
            )
    t = 3 + np.arange(21) / 4
    assert_close(signal.resample(x, 10, t)[1], scipy.signal.resample(x, 10, t)[1])


@pytest.mark.parametrize("name", ["fftconvolve", "correlate"])
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_convolutions(device, name, mode):
    pairs = [((40,), (7,)), ((6,), (19,)), ((9, 12), (4, 5)), ((5, 1), (1, 8)), ((3, 20), (1, 6))]
    for (first, second), dtype in itertools.product(pairs, ["f4", "c16"]):
        if not (name == "correlate" and mode == "valid" and first == (5, 1)):
            check_scipy(name, noise(first, "f4"), noise(second, dtype, seed=2), mode=mode)


def test_other_convolutions():
    check_scipy("fftconvolve", noise((3, 20), "f4"), noise((3, 6), "f4"), axes=1, mode="same")
    check_scipy("fftconvolve", np.arange(9, dtype="i2"), np.arange(3, dtype="u1"))
    check_scipy("fftconvolve", np.array(2.0), np.array(3.0))
    assert signal.fftconvolve([], [1.0]).shape == (0,)


@pytest.mark.parametrize(
    "call, words",
    [
        ("stft(y, pad_mode='linear_ramp')", "linear_ramp"),
        ("stft(y, window='parzen')", "parzen"),
        ("stft(y, window='kaiser')", "1 parameters"),
        ("stft(y, window=np.ones(5))", "5 points"),
        ("stft(y, window=asarray(np.ones(2048)))", "on the host"),
        ("stft(y, hop_length=0)", "hop_length"),
        ("stft(y, center=False)", "do not fill a frame"),
        ("stft(y, n_fft=2**40)", "points"),
        ("stft(y, dtype='f4')", "float32"),
        ("istft(y)", "bins and frames"),
        ("istft(np.ones((9, 4)), hop_length=16)", "cannot be inverted"),
        ("melspectrogram(y, norm=2)", "norm"),
        ("melspectrogram(y, dtype=float)", "dtype"),
        ("melspectrogram(y, S=y)", "either"),
        ("melspectrogram(S=np.ones((9, 4)), power=1)", "power"),
        ("mfcc(y, top_db=3)", "top_db"),
        ("welch(y, average='median')", "median"),
        ("welch(y, detrend=np.mean)", "detrend"),
        ("welch(y, scaling='power')", "power"),
        ("welch(y, noverlap=256)", "overlap"),
        ("resample(y, 9, domain='freq')", "freq"),
        ("correlate(y, y, method='direct')", "direct"),
        ("fftconvolve(y, y, 'circular')", "circular"),
        ("fftconvolve(y, y[None])", "rank"),
        ("fftconvolve(np.ones((2, 3)), np.ones((3, 2)), 'valid')", "at least as large"),
        ("correlate(np.ones((4, 1)), np.ones((1, 4)), 'valid')", "at least as large"),
        ("mfcc(S=np.ones((9, 4)), sr=1, mel_norm='l1')", "mel_norm, sr"),
        ("hilbert(y * 1j)", "real"),
    ],
)
def test_what_cannot_be_honoured_is_refused(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        eval(f"signal.{call}", globals(), {"y": np.ones(300, "f4")})


def test_the_reference_of_decibels_is_a_number_an_array_or_a_function(device):
    powers, gain = abs(noise((3, 5), "f4")), [1]
    for ref in [2, powers[:, :1], np.max, np.median, lambda S: S.max() * gain[0]]:
        for gain[0] in [1, 100]:
            assert_close(signal.power_to_db(powers, ref=ref), librosa.power_to_db(powers, ref=ref))
    assert_close(signal.power_to_db(np.float32(100)), np.float32(20))
    resident = asarray(powers)
    with prismfft.monitor() as events:
        signal.power_to_db(resident, ref=resident.max())
    assert {event.what for event in events} == {"run"}
