"""SciPy's sparse matrices, as objects whose methods are ordinary loops over the stored entries.

So every mode follows with no rules. A pattern is checked when it enters, and is never written.
"""
