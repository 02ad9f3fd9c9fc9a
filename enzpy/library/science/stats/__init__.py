"""SciPy's distributions of one variable, as formulas of scalars."""
