import subprocess
import sys
from importlib import resources
from pathlib import Path


def test_importing_the_bridges_imports_no_other_library():
    program = "import sys, enzpy.interop; print({'torch', 'jax', 'numba'} & sys.modules.keys())"
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", program], cwd=root) == b"set()\n"


def test_the_package_says_that_it_is_typed():
    assert resources.files("enzpy").joinpath("py.typed").is_file()
