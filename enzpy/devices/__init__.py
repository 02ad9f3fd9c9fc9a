"""The adapter to numba-cuda. Nothing here imports that until a GPU is asked for."""
