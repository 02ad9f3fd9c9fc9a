"""Calls from several threads."""

import gc
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from enzpy import Duplicated, Reverse, autodiff, grad, value_and_grad, vjp
from tests.api.common import same, square_in_place, squares, vec

pytestmark = pytest.mark.usefixtures("compiled")
THREADS = 4


def together(task):
    barrier = threading.Barrier(THREADS)

    def run(number):
        barrier.wait()
        task(number)

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(run, range(THREADS)))


def test_concurrent_calls_have_their_own_tapes():
    slope = grad(square_in_place)

    def task(number):
        x = np.arange(20_000.0 + number) + number
        for _ in range(30):
            dx = np.zeros_like(x)
            autodiff(Reverse, square_in_place, Duplicated(x.copy(), dx))
            same((dx, slope(x)), (2 * x, 2 * x))

    together(task)


def test_a_first_call_from_several_threads_compiles_once(builds):
    slope = grad(lambda a: a * a * a)
    before = sys.getrecursionlimit(), gc.isenabled(), threading.stack_size()
    together(lambda number: same(slope(float(number)), 3.0 * number**2))
    assert len(builds) == 1
    assert (sys.getrecursionlimit(), gc.isenabled(), threading.stack_size()) == before


def test_different_functions_compile_at_once(load):
    functions = [load(f"def f(a): return {n} * a * a").f for n in range(THREADS)]
    together(lambda number: same(grad(functions[number])(1.0), 2.0 * number))


def test_one_pullback_serves_several_threads():
    x = np.arange(20_000.0)
    pullback = vjp(squares, x)[1]

    def task(number):
        for _ in range(20):
            same(pullback(np.full_like(x, number)), (2 * number * x,))

    together(task)


def wait_for_answer(a, mailbox, stride, patience):
    # Indices that are known only at run time keep the reads and writes inside the loop.
    for i in range(patience):
        mailbox[i * stride] = 1
        if mailbox[i * stride + 1 + (i + stride) % 2]:
            return 2.0 * a
    return a


def test_the_gil_is_released():
    mailbox, over = np.zeros(3, int), threading.Event()

    def answer():
        while not mailbox[0] and not over.wait(0.001):
            pass
        mailbox[1:] = 1

    # `grad` copies the arguments that are written, but not the cells of a closure.
    slope = value_and_grad(
        lambda a, stride, patience: wait_for_answer(a, mailbox, stride, patience)
    )
    thread = threading.Thread(target=answer)
    thread.start()
    try:
        same(slope(1.0, 0, 10**10), (2.0, 2.0))
    finally:
        over.set()
        thread.join()


def test_an_exception_stays_in_its_thread():
    slope = grad(lambda x, i: x[i] * x[i])

    def task(number):
        for _ in range(100):
            if number % 2:
                with pytest.raises(IndexError):
                    slope(vec(3), 1)
            else:
                same(slope(vec(3), 0), vec(6))

    together(task)
