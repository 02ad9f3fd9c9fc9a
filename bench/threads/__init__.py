"""Gradients on two threads against one, and what threads cost where they cannot help."""
