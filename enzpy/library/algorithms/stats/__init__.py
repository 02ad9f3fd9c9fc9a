"""The parts of `scipy.stats` that are more than a formula of scalars."""
