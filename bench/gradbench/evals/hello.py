from bench.gradbench.task import Task
from enzpy import grad


def square(x: float) -> float:
    return x * x


TASKS = {
    "square": Task(lambda x: (float(x),), square),
    "double": Task(lambda x: (float(x),), grad(square)),
}
