"""Rearranges sums and products whose order is free: derivatives, and NumPy's reductions."""
