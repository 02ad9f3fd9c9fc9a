"""Dense linear algebra. LAPACK gives each value, and ordinary code around it the derivatives.

LAPACK sees a matrix by its columns, so it is given transposes. Outside the two `*_api` modules,
operands are single matrices of one inexact dtype, and their shapes have been checked.
"""
