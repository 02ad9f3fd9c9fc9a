"""Forward mode, second derivatives, batches and whole matrices."""
