"""Benchmarks of enzpy beside NumPy, numba, JAX and PyTorch. Run `python -m bench --help`."""
