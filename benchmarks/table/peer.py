"""Times statements in one GPU library for peers.jl: a request and an answer on each line."""

import importlib
import os
import sys
import time

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
NAME = sys.argv[1]


def load():
    """The library and a function that waits for a value, or None if it cannot use the card."""
    try:
        library = importlib.import_module(NAME)
        if NAME == "cupy":
            wait = lambda _: library.cuda.Device().synchronize()
        elif NAME == "torch":
            wait = lambda _: library.cuda.synchronize()
        else:
            library.devices("gpu")
            wait = library.block_until_ready
        wait(None)
        return library, wait
    except (ImportError, RuntimeError, AssertionError):
        return None, None


library, wait = load()
work = None


def prepare(setup, statement):
    global work
    if library is None:
        return "missing"
    scope = {NAME: library, "numpy": importlib.import_module("numpy")}
    exec(setup, scope)
    work = eval("lambda: " + statement, scope)
    return "ready"


def wall_time(count):
    start = time.perf_counter()
    for _ in range(int(count)):
        value = work()
    wait(value)
    return (time.perf_counter() - start) / int(count)


def device_time(count):
    """The card spins while the calls are queued, so it then runs them with no gaps."""
    spin = 'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 4e7;); }'
    library.RawKernel(spin, "spin")((1,), (1,), ())
    start, stop = library.cuda.Event(), library.cuda.Event()
    start.record()
    for _ in range(int(count)):
        work()
    stop.record()
    stop.synchronize()
    return library.cuda.get_elapsed_time(start, stop) / 1e3 / int(count)


for line in sys.stdin:
    request, *arguments = (bytes.fromhex(word).decode() for word in line.rstrip("\n").split(" "))
    action = {"prepare": prepare, "time": wall_time, "device_time": device_time}[request]
    print(action(*arguments), flush=True)
