"""Linear algebra, Fourier transforms, special functions, sparse matrices and neural layers."""
