"""Prints the value of each expression in a JSON file, for the array `x` that is listed with it."""

import json
import sys
from pathlib import Path

import librosa
import numpy as np
from scipy import signal


def whisper(x):
    from transformers import WhisperFeatureExtractor

    extractor = WhisperFeatureExtractor.from_pretrained("openai/whisper-tiny")
    return extractor(x, sampling_rate=16000).input_features[0]


def recording(path):
    return librosa.load(path, sr=None, dtype=float)[0]


def turned(x):
    """librosa has the bins before the frames."""
    return np.swapaxes(x, -1, -2)


def evaluated(case):
    x = np.array(case["numbers"], float).view(complex).reshape(case["shape"])
    names = {"np": np, "librosa": librosa, "signal": signal, "x": x if case["complex"] else x.real}
    names |= {function.__name__: function for function in (whisper, recording, turned)}
    y = np.asarray(eval(case["expression"], names))
    return y.shape, np.iscomplexobj(y), y.astype(complex).ravel().view(float).tolist()


json.dump([evaluated(case) for case in json.loads(Path(sys.argv[1]).read_text())], sys.stdout)
