"""Products of pruned weight matrices, forward and backward."""
