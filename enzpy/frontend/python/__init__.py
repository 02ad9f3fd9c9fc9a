"""Code that no derivative passes through may be any Python. Compiled code calls out to it."""
