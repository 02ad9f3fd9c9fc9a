"""Makes one pass carry many derivatives. It runs last, so no other pass meets a batch."""
