"""What users write to direct differentiation: annotations, modes, rules and checkpoints."""
