"""The npm package in a Vite project, against NumPy, SciPy and librosa.

`project/jobs.ts` has the jobs.
"""

import librosa
import numpy as np
import pytest
import scipy.fft
import scipy.signal

FRAMES = {"n_fft": 64, "hop_length": 16}


def signal(*shape):
    return (np.arange(np.prod(shape)) ** 2 % 17 - 8.0).reshape(shape)


def pairs(*shape):
    return signal(*shape, 2).view(complex)[..., 0]


def ranges():
    pool = pairs(64)
    pool[33:63] = np.fft.fft(pool[1:31])
    return pool


def log_mel():
    power = librosa.feature.melspectrogram(
        y=signal(333), sr=16000, n_mels=8, pad_mode="reflect", **FRAMES
    )
    return 10 * np.log10(power.T)


def pipeline():
    u = signal(12, 10)
    bins = np.fft.rfft2(u * signal(10)) * np.exp(-3 * np.fft.rfftfreq(10) ** 2)
    return np.r_[np.fft.irfft2(bins).ravel(), (u + signal(10)).max(1)]


EXPECTED = {
    "rfft": lambda: np.fft.rfft(signal(100, 400)),
    "prime": lambda: np.fft.ifft(pairs(9001), norm="ortho"),
    "inPlace": lambda: scipy.fft.dctn(signal(6, 10)) / 2,
    "batch": lambda: np.fft.fft(pairs(2, 5)),
    "ranges": ranges,
    "rectangle": lambda: np.fft.rfft2(
        np.arange(256).reshape(8, 8, 4)[5:, 2:6, :2] / 255, axes=(0, 1)
    ),
    "convolution": lambda: scipy.signal.convolve(signal(20, 30), signal(3, 5), "same"),
    "stft": lambda: librosa.stft(signal(2, 300), **FRAMES).mT,
    "istft": lambda: signal(2, 300),
    "logMel": log_mel,
    "pipeline": pipeline,
    "eachFrame": lambda: -3 * signal(4),
    "ownShader": lambda: np.fft.fft(np.fft.fft(pairs(74))),
}

REFUSALS = {
    "axis": "description: axis 1 is out of range",
    "fraction": "description: invalid type: floating point `2.5`",
    "nan": 'description: invalid type: string "scale: NaN"',
    "option": "description: unknown field `axis`",
    "huge": "limit: ",
    "shapes": "description: add",
    "name": "description: the first argument is a name",
    "twice": 'description: two inputs or outputs have the name "a"',
    "threads": "description: there is no such function",
    "length": 'operand: "input" has 15 numbers, but the plan needs 16',
    "type": 'operand: "input" has the type Int32Array',
    "missing": "operand: this plan needs the output",
    "short": "operand: the output is too short",
    "field": 'operand: "input" has the field "byteOffset"',
    "block": "operand: the output starts at byte 64, which is not a multiple of 256",
    "aliased": "operand: the input and the output share",
    "usage": 'operand: "output" was created without the usage STORAGE',
    "filter": "operand: this convolution needs setFilter",
    "lost": "device: ",
    "whilePlanning": "destroyed: ",
    "destroyed": "destroyed: ",
}


@pytest.mark.parametrize("where", ["inPage", "inWorker"])
def test_each_job_is_right_and_each_mistake_has_its_error(page, address, where):
    page.goto(f"{address}/project/")
    results = page.evaluate(f"{where}()")
    assert results.get("uncaptured") == [], results
    assert results["numbers"].keys() == EXPECTED.keys()
    for name, numbers in results["numbers"].items():
        expected = np.ascontiguousarray(EXPECTED[name]()).view(float).ravel()
        assert len(numbers) == len(expected), name
        assert np.linalg.norm(numbers - expected) < 2e-6 * np.linalg.norm(expected), name
    starts = {name: text[: len(REFUSALS[name])] for name, text in results["refusals"].items()}
    assert starts == REFUSALS, results["refusals"]


def test_a_dropped_plan_and_a_dropped_binding_are_collected(page, address):
    page.goto(f"{address}/project/")
    held = page.evaluate_handle("dropped()")
    page.request_gc()
    assert held.evaluate("({ weak }) => weak.map((each) => !each.deref())") == [True, True]
    spectrum = held.evaluate("async ({ plan }) => [...await plan.run(Float32Array.of(1, 0, 2, 0))]")
    assert spectrum == [3, 0, -1, 0]
