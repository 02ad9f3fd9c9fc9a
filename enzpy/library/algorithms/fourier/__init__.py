"""Fourier transforms, by the pocketfft that is in NumPy. Each is linear, and needs no tape."""
