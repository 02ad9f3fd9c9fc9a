"""Passes that keep a function's meaning and make it faster. Each edits it in place."""
