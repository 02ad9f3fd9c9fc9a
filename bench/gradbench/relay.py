"""Runs GradBench's own evals against a tool, as processes that talk through this one."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[2]
OURS = ["-m", "bench.gradbench"]


class Case(NamedTuple):
    message: dict[str, Any]
    response: dict[str, Any]
    error: str | None  # the tool's, or why the eval does not accept its output


class Peer:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdin and process.stdout
        self._to, self._from = process.stdin, process.stdout

    def tell(self, message: Any) -> None:
        print(json.dumps(message), file=self._to, flush=True)

    def hear(self) -> Any:
        """None once it has ended."""
        return json.loads(self._from.readline() or "null")

    def ask(self, message: Any) -> Any:
        self.tell(message)
        if (response := self.hear()) is None:
            raise EOFError(f"a tool ended without answering message {message['id']}")
        return response


@contextmanager
def started(checkout: Path, arguments: Sequence[str]) -> Iterator[Peer]:
    """Python, in GradBench's folder and with its package and this project on the path."""
    path = os.pathsep.join([str(checkout / "python" / "gradbench"), str(ROOT)])
    with subprocess.Popen(
        [sys.executable, *arguments],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        yield Peer(process)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)


def cases(checkout: Path, name: str, options: Sequence[str], tool: Peer) -> list[Case]:
    """All that the eval `name` asks of the tool. It checks them with GradBench's C++."""
    found: dict[int, Case] = {}
    with started(checkout, ["-m", f"gradbench.evals.{name}.run", *options]) as judge:
        while (message := judge.hear()) is not None:
            response = tool.ask(message)
            if message["kind"] == "evaluate" or response.get("success") is False:
                found[message["id"]] = Case(message, response, response.get("error", "not judged"))
            elif message["kind"] == "analysis":
                error = None if message["valid"] else message.get("error", "not valid")
                found[message["of"]] = found[message["of"]]._replace(error=error)
            judge.tell(response)
    return list(found.values())
