"""From IR to a Python module, and from there to machine code."""
