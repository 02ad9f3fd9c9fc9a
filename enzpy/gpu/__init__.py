"""Turns differentiated IR into CUDA kernels, and a host function that launches them."""
