"""The public functions, and how a call finds its compiled code."""
