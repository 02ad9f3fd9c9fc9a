"""Calls of the MPI library that mpi4py has loaded."""
