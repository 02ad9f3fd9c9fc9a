"""Runs the parts of one loop on several threads."""
