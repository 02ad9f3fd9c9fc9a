"""Where objects live: in the compiler while that is enough, and otherwise in memory."""
