"""The public functions, tested through what they promise to a caller."""
