"""Runs a function in numba's simulator, which a process must choose before it imports numba."""

import gc
import multiprocessing
import os
import traceback

import pytest

ON_HARDWARE = os.environ.get("ENZPY_TEST_GPU", "0") not in ("", "0")
_PATIENCE = 300  # seconds: a barrier that never opens must not hang the run


def _wait_without_spinning():
    """The simulator polls its threads, and so takes the interpreter from them."""
    from numba.cuda.simulator.kernel import BlockThread

    is_alive = BlockThread.is_alive

    def after_a_pause(thread):
        if not thread.syncthreads_blocked:
            thread.join(1e-3)
        return is_alive(thread)

    BlockThread.is_alive = after_a_pause


def _serve(pipe):
    os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
    _wait_without_spinning()
    gc.set_threshold(100_000)  # Compiling makes many objects, and few cycles.
    while True:
        try:
            function, args, keywords = pipe.recv()
            pipe.send((function(*args, **keywords), None))
        except EOFError:
            return
        except BaseException:  # pytest's failures are not Exceptions
            pipe.send((None, traceback.format_exc()))


class Simulator:
    """One process serves many tests, as starting it costs more than most of them."""

    def __init__(self):
        self._process = self._pipe = None

    def __call__(self, function, /, *args, **keywords):
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=[theirs], daemon=True)
            self._process.start()
            theirs.close()
        try:
            self._pipe.send((function, args, keywords))
            if not self._pipe.poll(_PATIENCE):
                raise TimeoutError("the simulator did not answer")
            result, failure = self._pipe.recv()
        except BaseException:
            self.close()
            raise
        if failure:
            pytest.fail(failure, pytrace=False)
        return result

    def close(self):
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._pipe.close()
        self._process = None
