"""The parts of the library that are ordinary Python. enzpy compiles them at their call sites."""
