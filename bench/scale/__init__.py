"""Long runs under checkpoints, and a solver on two ranks."""
