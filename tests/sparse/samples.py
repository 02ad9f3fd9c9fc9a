"""Small matrices with every irregularity, and the comparison of results with SciPy's."""

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as spla

from tests.library.harness import define


def irregular(r, cls):
    """Duplicates, unsorted indices, an explicit zero and an empty row."""
    data = r.uniform(0.5, 1.5, 7) * [1, -1, 1, 0, 1, -1, 1]
    return cls((data, [3, 0, 3, 1, 2, 0, 1], [0, 3, 3, 5, 7]), shape=(4, 4))


def samples():
    r = np.random.default_rng(3)

    def dense(*shape, density=0.5):
        return r.normal(size=shape) * (r.random(shape) < density)

    square = dense(4, 4) + 4 * np.eye(4)
    return {
        "A": sp.csr_array(dense(4, 5)),
        "B": sp.csc_array(dense(5, 4)),
        "C": sp.coo_array((r.normal(size=6), ([3, 0, 3, 1, 0, 2], [4, 1, 4, 0, 2, 2])), (4, 5)),
        "D": sp.dia_array((r.normal(size=(3, 4)), [1, -2, 0]), shape=(4, 4)),
        "E": sp.csr_array((4, 5)),
        "M": sp.csr_matrix(dense(4, 5)),
        "N": sp.csc_matrix(square.T),
        "S": sp.csr_array(square),
        "U": irregular(r, sp.csr_array),
        "V": irregular(r, sp.csc_matrix),
        "F": sp.csr_array(square.astype(np.float32)),
        "Z": sp.csr_array(square + 1j * dense(4, 4)),
        "K": sp.csr_array(np.rint(3 * dense(4, 4)).astype(np.int64)),
        "L": sp.csr_array(dense(40, 40, density=0.02)),
        "H": sp.csr_array(dense(6, 9, density=0.9)),
        "W": r.normal(size=(9, 32)),
        "X": r.normal(size=(5, 3)),
        "Y": r.normal(size=(4, 4)),
        "x": r.normal(size=5),
        "y": r.normal(size=4),
        "s": 1.3,
        "i": np.array([2, 0, 2, -1]),
    }


def densified(value):
    if isinstance(value, tuple):
        return tuple([densified(item) for item in value])
    if sp.issparse(value):
        return value.toarray()
    return np.asarray(value) if isinstance(value, np.matrix) else value


def function_of(names, body):
    """`body` is statements and then an expression, with semicolons between."""
    *statements, result = body.split("; ")
    lines = "".join(f"    {line}\n" for line in (*statements, f"return {result}"))
    source = f"def f({', '.join(names)}):\n{lines}"
    return define(source, sp=sp, spla=spla, densified=densified)


def require_same(found, expected):
    assert type(found) is type(expected) or type(expected) is np.int32
    if isinstance(expected, tuple):
        for one, other in zip(found, expected, strict=True):
            require_same(one, other)
    elif sp.issparse(expected):
        assert found.shape == expected.shape
        for name in ("indices", "indptr", "coords"):
            assert np.array_equal(getattr(found, name, ()), getattr(expected, name, ()))
        is_dia = expected.format == "dia"
        require_same(*(x.toarray() if is_dia else x.data for x in (found, expected)))
    else:
        if np.result_type(expected) == np.int32:  # indices, which may be wider
            found, expected = np.int64(found), np.int64(expected)
        tolerance = 1e-5 if np.result_type(expected) == np.float32 else 1e-12
        np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance, strict=True)
