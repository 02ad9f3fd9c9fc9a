"""Runs the snippets of each page in order, as one program. A comment on `print` is its output."""

import importlib.util
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.docs.surroundings import AROUND, IMPORTS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODEL = "def energy(x, a):\n    return a * (x**2).sum()\n"


def snippets(page):
    found = re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    peers = [name for name in ("torch", "jax") if importlib.util.find_spec(name) is None]
    return [text for text in found if not any(name in text for name in peers)]


def run(folder, *arguments, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "NUMBA_NUM_THREADS": "4"} | variables
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("page", list(filter(snippets, PAGES)), ids=lambda page: page.name)
def test_snippets(page, tmp_path):
    program = "\n".join(snippets(page))
    expected = re.findall(r"^ *print\(.*\)  # (.*)", program, re.M)
    if page.name == "command.md":
        (tmp_path / "model.py").write_text(MODEL)
        run(
            tmp_path, "-m", "enzpy", *"dump model.py:energy x=f64[:] a=float -o d_energy.py".split()
        )
        program = f"{IMPORTS}\na = 2.0\n{program}\nassert np.allclose([d_a, *dx], [x @ x, *4 * x])"
    elif page.name in AROUND:
        before, after = AROUND[page.name]
        program = "\n".join([IMPORTS, before, program, after])
    (tmp_path / "page.py").write_text(program, encoding="utf-8")
    variables = {
        "gpu.md": {"NUMBA_ENABLE_CUDASIM": "1"},
        "deferred.md": {},
        "scale.md": {},
        "tutorial.md": {},
    }.get(page.name, {"NUMBA_DISABLE_JIT": "1"})
    assert run(tmp_path, "page.py", **variables).splitlines() == expected


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "x", page.read_text(encoding="utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings]


def test_the_readme_quotes_the_adjoint_that_is_written(tmp_path):
    (quoted,) = re.findall(r"^```py\n(.*?)^```", PAGES[0].read_text(encoding="utf-8"), re.S | re.M)
    call = "enzpy.Reverse, smooth, enzpy.Duplicated(np.ones(4), np.zeros(4)), enzpy.Active(0.5)"
    (tmp_path / "page.py").write_text(f"{snippets(PAGES[0])[0]}print(enzpy.source({call}))")
    written = re.sub(r"(?m)^ *#.*\n", "", run(tmp_path, "page.py", NUMBA_DISABLE_JIT="1"))
    assert textwrap.indent(quoted, "    ") in written
