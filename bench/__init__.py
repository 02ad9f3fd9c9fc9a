"""Benchmarks of enzpy beside numba and JAX. Run `python -m bench --help`."""
