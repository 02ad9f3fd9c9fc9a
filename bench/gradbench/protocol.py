"""GradBench's protocol: a JSON message on each line, and a response to each."""

import json
import traceback
from collections.abc import Callable, Iterable
from importlib import import_module
from time import perf_counter_ns
from typing import Any, TextIO

from bench.gradbench.task import Task

EVALS = "hello gmm ba ht lstm kmeans llsq lse ode det particle saddle".split()
Tasks = Callable[[str], dict[str, Task]]


def our_tasks(module: str) -> dict[str, Task]:
    if module not in EVALS:
        raise KeyError(f"there is no eval {module!r}")
    return dict(import_module(f"bench.gradbench.evals.{module}").TASKS)


def evaluate(task: Task, given: Any) -> dict[str, Any]:
    """The first run compiles, and is reported apart."""
    args, wanted = task.read(given), given if isinstance(given, dict) else {}
    runs, nanoseconds = wanted.get("min_runs", 1), 1e9 * wanted.get("min_seconds", 0)
    start = perf_counter_ns()
    result = task.run(*args)
    timings = [{"name": "first call", "nanoseconds": perf_counter_ns() - start}]
    while runs > 0 or nanoseconds > 0:
        del result
        start = perf_counter_ns()
        result = task.run(*args)
        elapsed = perf_counter_ns() - start
        timings.append({"name": "evaluate", "nanoseconds": elapsed})
        runs, nanoseconds = runs - 1, nanoseconds - elapsed
    return {"output": task.write(result), "timings": timings}


def respond(message: dict[str, Any], tool: str, tasks: Tasks) -> dict[str, Any]:
    if message["kind"] not in ("define", "evaluate"):
        return {"tool": tool} if message["kind"] == "start" else {}
    try:
        known = tasks(message["module"])
        if message["kind"] == "define":
            return {"success": True}
        return {"success": True, **evaluate(known[message["function"]], message["input"])}
    except Exception:
        return {"success": False, "error": traceback.format_exc()}


def serve(lines: Iterable[str], out: TextIO, tool: str = "enzpy", tasks: Tasks = our_tasks) -> None:
    for message in map(json.loads, filter(str.strip, lines)):
        response = {"id": message["id"], **respond(message, tool, tasks)}
        print(json.dumps(response), file=out, flush=True)
