"""The derivatives of special functions that no library has, or that cancel in closed form."""
