"""Reverses a loop from a few snapshots of its state, with a tape of one step."""
