"""What enzpy tells people about a derivative: explanations and progress."""
