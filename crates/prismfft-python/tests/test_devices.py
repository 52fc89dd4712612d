"""Choosing a device, threads and forks."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from accuracy import noise

import prismfft
from prismfft import _devices, fft


def test_the_device_comes_from_a_call_or_else_the_environment(monkeypatch):
    monkeypatch.setenv("PRISMFFT_DEVICE", "cpu")
    assert prismfft.get_device().name == "interpreter"
    assert prismfft.set_device(None).name == "cpu"
    assert prismfft.set_device("wgpu") in prismfft.devices()


@pytest.mark.parametrize(
    "name, error", [("gpu", ValueError), ("wgpu:99", prismfft.DeviceError)], ids=str
)
def test_a_named_device_never_falls_back(name, error, monkeypatch):
    with pytest.raises(error, match=name):
        prismfft.set_device(name)
    assert prismfft.get_device().name == "interpreter"
    prismfft.set_device("cpu")
    monkeypatch.setattr(_devices, "chosen", None)
    monkeypatch.setenv("PRISMFFT_DEVICE", name)
    with pytest.raises(error, match=name):
        fft.fft([1.0, 2.0])


def test_a_listed_device_can_be_chosen():
    listed = prismfft.devices()
    assert [prismfft.set_device(device) for device in listed] == listed
    assert prismfft.get_device() == listed[-1]
    assert set(listed) == set(prismfft.devices())


@pytest.mark.parametrize("other", [0, 1, ["cpu"], b"cpu"], ids=str)
def test_what_is_no_device_is_refused(other):
    with pytest.raises(TypeError, match="a name or an entry"):
        prismfft.set_device(other)


def test_a_plan_is_kept_until_the_cache_is_cleared(run_python, standin, tmp_path):
    program = """
        import os, pathlib, numpy as np, prismfft

        def compiles():
            prismfft.fft.fft(np.ones(8, "c8"))
            files = pathlib.Path(os.environ["PRISMFFT_KERNEL_CACHE"]).glob("*.kernel")
            return len([file.unlink() for file in files])

        print(compiles(), compiles(), prismfft.clear_cache(), compiles())
    """
    variables = {"PRISMFFT_DEVICE": "hip", "PRISMFFT_KERNEL_CACHE": str(tmp_path), **standin}
    assert run_python(program, **variables) == "1 0 None 1\n"


def test_new_lengths_and_extents_compile_nothing(run_python, standin, tmp_path):
    program = """
        import os, pathlib, numpy as np, prismfft, pytest

        def compiles(shape, axis, name="rfft", dtype="f4"):
            x = np.ones(shape, dtype)
            total = getattr(prismfft.fft, name)(x, axis=axis).flat[0]
            assert total == pytest.approx(shape[axis], abs=0.01)
            files = pathlib.Path(os.environ["PRISMFFT_KERNEL_CACHE"]).glob("*.kernel")
            return bool([file.unlink() for file in files])

        print(compiles((101,), 0), compiles((3, 134), 1))
        print(compiles((16, 5), 0), compiles((2, 16, 9), 1))
        print(compiles((101,), 0, "fft", "i2"), compiles((3, 134), 1, "fft", "i2"))
    """
    variables = {"PRISMFFT_DEVICE": "hip", "PRISMFFT_KERNEL_CACHE": str(tmp_path), **standin}
    assert run_python(program, **variables) == "True False\n" * 3


def test_one_worker_starts_no_thread_and_any_number_gives_the_same_bits(run_python):
    program = """
        import os, numpy as np, prismfft

        x = np.random.default_rng(0).random((512, 512))
        threads = len(os.listdir("/proc/self/task"))
        alone = prismfft.fft.dctn(x, workers=1)
        assert len(os.listdir("/proc/self/task")) == threads
        print([(prismfft.fft.dctn(x, workers=n) == alone).all().item() for n in (None, 2, -1)])
    """
    assert run_python(program, PRISMFFT_DEVICE="cpu") == "[True, True, True]\n"


def test_threads_that_share_plans_get_the_same_bits():
    inputs = [noise((4, 30 + index % 3), np.complex64, seed=index) for index in range(48)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(fft.fft, inputs))
    assert [result.tobytes() for result in results] == [fft.fft(x).tobytes() for x in inputs]


def test_another_thread_runs_during_a_transform():
    x = noise((256, 1024), np.complex64)
    out, go, ran = fft.fft(x), threading.Event(), []
    thread = threading.Thread(target=lambda: go.wait() and ran.append(True))
    interval = sys.getswitchinterval()
    # With this interval the other thread runs only if this one gives up the GIL.
    sys.setswitchinterval(1000)
    try:
        thread.start()
        go.set()
        assert any(fft.fft(x, out=out) is out and ran for _ in range(100))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_under_auto_only_large_host_arrays_go_to_the_gpu(run_python, standin):
    program = """
        import numpy as np, prismfft
        from prismfft._devices import LEAST_GPU_POINTS

        with prismfft.monitor() as events:
            for rows in 1, LEAST_GPU_POINTS // 8 - 1, LEAST_GPU_POINTS // 8, 1:
                prismfft.fft.rfft(np.ones((rows, 8), "f4"))
            prismfft.fft.rfft(prismfft.asarray(np.ones(8, "f4")))
        print(*(event.device for event in events if event.what == "run"))
    """
    printed = run_python(program, PRISMFFT_DEVICE="auto", **standin)
    assert printed == "cpu cpu hip:0 cpu hip:0\n"


FORK = """
    import os, signal, numpy as np, prismfft, pytest

    def report():
        try:
            assert prismfft.fft.fft(np.ones(64, "c8"))[0] == pytest.approx(64, abs=1e-4)
            print(prismfft.get_device().name, flush=True)
        except prismfft.DeviceError as error:
            print("forked" if "forked" in str(error) else error, flush=True)

    def report_from_a_child(device=None):
        if not os.fork():
            signal.alarm(200)
            if device:
                prismfft.set_device(device)
            prismfft.clear_cache()
            report()
            raise SystemExit
        assert os.wait()[1] == 0

    report_from_a_child()
    report()
    report_from_a_child()
    report_from_a_child("cpu")
    report()
"""


@pytest.mark.parametrize("device", ["wgpu:0", "interpreter"])
def test_a_child_forked_after_a_named_device_was_opened_gets_an_error(device, run_python):
    reports = run_python(FORK, PRISMFFT_DEVICE=device).split()
    assert reports == [device, device, "forked", "cpu", device]


def test_under_auto_such_a_child_gets_the_cpu(run_python, standin):
    before, parent, *rest = run_python(FORK, PRISMFFT_DEVICE="auto", **standin).split()
    assert parent != "cpu"
    assert [before, *rest] == [parent, "cpu", "cpu", parent]
