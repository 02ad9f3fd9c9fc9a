"""Ordinary programs whose derivatives must be right, and the reference that checks them."""
