"""Every NumPy and SciPy entry of the registry has a row in the table, and a place in the manual."""

import ast
import os
from pathlib import Path

import numpy as np
import pytest

from enzpy.data.kinds import library_name
from enzpy.library import registry
from tests.library import function_list
from tests.library.table.checks import Row
from tests.library.test_table import ROWS
from tests.science.test_table import MODULES
from tests.sparse.test_table import ROWS as SPARSE_ROWS

PAGE = Path(__file__).parents[2] / "docs" / "functions.md"


def in_numpy(node):
    """What a name such as `np.linalg.norm` refers to. None if it does not start with `np`."""
    if isinstance(node, ast.Attribute):
        owner = in_numpy(node.value)
        return None if owner is None else getattr(owner, node.attr, None)
    return np if isinstance(node, ast.Name) and node.id == "np" else None


@pytest.fixture(scope="module")
def attributes():
    rows = [row for param in ROWS for row in param.values]
    for table in (getattr(x, name, "") for x in MODULES for name in ("ROWS", "MORE_ROWS")):
        rows += map(Row.parse, table.strip().splitlines())
    trees = [*(row.tree for row in rows if row.note != "refused"), *map(ast.parse, SPARSE_ROWS)]
    return [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Attribute)]


def test_every_function_and_subscript_has_a_row(attributes):
    used = {id(in_numpy(node)) for node in attributes}
    entries = [*function_list.numpy_functions(), *function_list.numpy_subscripts()]
    assert [name for name, entry in entries if id(entry) not in used] == []


def test_every_function_of_scipy_has_a_row(attributes):
    used, entries = {node.attr for node in attributes}, function_list.scipy_functions()
    tested = {id(function) for _, name, function in entries if name in used}
    assert [name for _, name, function in entries if id(function) not in tested] == []


def test_every_method_and_attribute_has_a_row(attributes):
    of_arrays = {node.attr for node in attributes if in_numpy(node.value) is None}
    of_ufuncs = {node.attr for node in attributes if isinstance(in_numpy(node.value), np.ufunc)}
    assert {*registry.ARRAY_METHODS, *registry.ARRAY_ATTRIBUTES} - of_arrays == set()
    assert registry.UFUNC_METHODS.keys() - of_ufuncs == set()


def test_every_entry_of_numpy_is_found_by_its_name():
    named = {function for _, function in function_list.numpy_functions()}
    homes = {
        f: getattr(f, "__module__", library_name(f) if isinstance(f, np.ufunc) else "") or ""
        for f in registry.FUNCTIONS
    }
    del homes[np.errstate]
    assert {f for f, home in homes.items() if home.startswith("numpy")} == named
    assert {id(x) for _, x in function_list.numpy_subscripts()} == registry.SUBSCRIPTS.keys()


def test_the_list_of_functions_is_current():
    if os.environ.get("ENZPY_UPDATE_GOLDEN"):
        PAGE.write_text(function_list.page(), encoding="utf-8")
    text = PAGE.read_text(encoding="utf-8")
    if function_list.VERSIONS not in text:
        pytest.skip("other versions of Python and NumPy have other functions")
    assert text == function_list.page(), "run this test with ENZPY_UPDATE_GOLDEN=1"
