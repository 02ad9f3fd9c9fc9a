"""One row for each use of a library function. `tests/library/test_table.py` runs them all.

A module's `ROWS` has one row to a line: statements separated by `; `, most often ending in an
expression. The names in `samples.py` are its arguments. A row must give what NumPy gives, or raise
what NumPy raises, and then it must hold only one case. It may end in a note: `# exact` has no
derivative to check by finite differences, because it sits on a kink or a jump; `# refused` must be
refused.
"""
