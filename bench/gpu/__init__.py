"""Gradients of CUDA kernels, against their primals and against PyTorch and JAX."""
