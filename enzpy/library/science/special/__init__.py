"""SciPy's special functions, as formulas of scalars."""
