"""The API for launches of kernels, and for plain functions of arrays that are on a GPU."""
