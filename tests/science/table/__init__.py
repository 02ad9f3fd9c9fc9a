"""Rows as in `tests/library/table/`, which `tests/science/test_table.py` runs.

A module sets `COMPLEX = False` if its functions take only real numbers. Its `MORE_ROWS` are left
out unless `ENZPY_TEST_SCIENCE` is set.
"""
