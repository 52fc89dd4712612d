"""A process ends with its own status while daemon threads or drivers are at work."""

import os

import pytest

BUSY = """
    import atexit, itertools, threading, time, numpy as np

    {before_import}
    import prismfft

    started, stop = threading.Event(), threading.Event()

    def work():
        for n in itertools.takewhile(lambda _: not stop.is_set(), itertools.count({first})):
            prismfft.fft.fft(np.ones((4, n), "c8"))
            started.set()

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    assert started.wait(200)
    time.sleep({delay})
"""


@pytest.mark.parametrize("device, runs", [("wgpu", 10), ("hip", 2), ("cpu", 2), ("interpreter", 2)])
def test_a_daemon_thread_that_plans_new_shapes(device, runs, run_python, standin):
    variables = standin if device == "hip" else {"MESA_SHADER_CACHE_DISABLE": "true"}
    for run in range(runs):
        program = BUSY.format(before_import="", first=100 + run, delay=run / 50)
        run_python(program, PRISMFFT_DEVICE=device, **variables)


def test_an_exit_function_can_still_join_the_thread_and_transform(run_python):
    last = "stop.set(), thread.join(), print(prismfft.fft.fft(np.ones(2, 'c8'))[0])"
    program = BUSY.format(before_import=f"atexit.register(lambda: ({last}))", first=100, delay=0)
    assert run_python(program, PRISMFFT_DEVICE="wgpu") == "(2+0j)\n"


def test_destructors_wait_for_work_that_is_enqueued(run_python):
    # Lavapipe compiles a kernel on its own thread. `usleep` runs after its compiler's destructors,
    # and gives that thread the time to crash. The daemon thread keeps the device open.
    program = """
    import ctypes, threading, numpy as np, prismfft

    libc = ctypes.CDLL(None)
    libc.__cxa_atexit(libc.usleep, ctypes.c_void_p(500_000), None)
    x = prismfft.asarray(np.ones((4, 100), "c8"))
    threading.Thread(target=lambda x: threading.Event().wait(), args=[x], daemon=True).start()
    prismfft.fft.fft(x)
    """
    run_python(program, PRISMFFT_DEVICE="wgpu", MESA_SHADER_CACHE_DISABLE="true")


# A thread opens a device, and waits there for its tuning file, a pipe. `puts` stands for the
# destructor of a driver.
OPENING = """
    import ctypes, os, subprocess, sys, threading, prismfft

    threading.Thread(target=prismfft.set_device, args=["wgpu"], daemon=True).start()
    pipe = os.open(os.environ["PRISMFFT_TUNING"], os.O_WRONLY)
    libc = ctypes.CDLL(None)
    libc.strdup.restype = ctypes.c_void_p
    libc.__cxa_atexit(libc.puts, ctypes.c_void_p(libc.strdup(b"destroyed")), None)
"""


@pytest.fixture
def pipe(tmp_path):
    os.mkfifo(tmp_path / "tuning.json")
    return str(tmp_path / "tuning.json")


def test_destructors_wait_for_a_call_that_is_under_way(run_python, pipe):
    program = """
    subprocess.Popen("sleep 0.5; echo released", shell=True, pass_fds=[pipe])
    os.close(pipe)
    """
    assert run_python(OPENING + program, PRISMFFT_TUNING=pipe) == "released\ndestroyed\n"


def test_a_call_that_never_returns_is_left_behind_without_them(run_python, pipe):
    program = """
    print("done")
    sys.exit(7)
    """
    assert run_python(OPENING + program, status=7, PRISMFFT_TUNING=pipe) == "done\n"
