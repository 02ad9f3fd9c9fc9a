"""How long a new process waits for its first gradient, with a cold cache and with a warm one."""
