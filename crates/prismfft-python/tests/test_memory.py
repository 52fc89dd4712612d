"""The caches are bounded, and give way before memory is refused."""

import pytest

PRELUDE = """
    import resource, numpy as np, prismfft
    from prismfft import fft

    MIB = 2**20

    def held(field="VmSize"):
        line = next(line for line in open("/proc/self/status") if line.startswith(field))
        return int(line.split()[1]) * 1024

    def cap(size):
        resource.setrlimit(resource.RLIMIT_AS, (size, size))

    def fill_the_cache():
        # Primes have the largest tables: about 8 MiB for each of these 50 or so.
        for n in range(100_000, 100_700):
            if all(n % factor for factor in range(2, 320)):
                fft.fft(np.ones(n, complex))
"""

# Each of OpenBLAS's threads takes address space.
ON_THE_CPU = {"PRISMFFT_DEVICE": "cpu", "OPENBLAS_NUM_THREADS": "1"}


@pytest.mark.parametrize("dtype", ["float", "complex"])
def test_seventy_long_lengths_fit_in_a_gibibyte(dtype, run_python):
    program = f"""
    import pytest

    cap(1024 * MIB)
    for n in range(1_000_000, 1_000_070):
        assert fft.fft(np.ones(n, {dtype}))[0] == pytest.approx(n, abs=1e-6)
    """
    run_python(PRELUDE + program, **ON_THE_CPU)


def test_plans_are_kept_within_their_bound_until_the_cache_is_cleared(run_python):
    program = """
    before = held("VmRSS")
    fill_the_cache()
    full = held("VmRSS")
    prismfft.clear_cache()
    print((full - before) // MIB, (held("VmRSS") - before) // MIB)
    """
    full, cleared = map(int, run_python(PRELUDE + program, **ON_THE_CPU).split())
    assert 100 < full < 300 and cleared < 30


def test_the_caches_give_way_when_numpy_cannot_allocate_the_result(run_python):
    program = """
    x = np.ones((2**17, 32), complex)
    fill_the_cache()
    cap(held() + MIB)
    try:
        np.empty_like(x)
        print("there was room anyway")
    except MemoryError:
        print(fft.fft(x)[-1, 0])
    try:
        fft.fft(x, 2**12)
    except MemoryError:
        print(fft.fft(x[0])[0])
    """
    # Otherwise glibc keeps the address space of freed tables for later blocks of their size.
    printed = run_python(PRELUDE + program, MALLOC_MMAP_THRESHOLD_="65536", **ON_THE_CPU)
    assert printed.split() == ["(32+0j)"] * 2
