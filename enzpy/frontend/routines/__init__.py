"""Calls that become functions of their own: those with rules, and derivatives inside a function."""
