"""From a Python function to typed IR."""
