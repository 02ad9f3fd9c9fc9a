"""How large a program enzpy takes. Beyond these it refuses at once, rather than run for hours."""

SYNTAX_NODES = 200_000  # in one function
SYNTAX_DEPTH = 1_000  # a sum of n terms, or a chain of n `elif`, is n deep
BRANCH_DEPTH = 1_000  # code after an early exit counts as nested in it
LOOP_DEPTH = 32  # through calls
CALL_DEPTH = 100
OPERATIONS = 300_000  # with every call inlined
WIDTH = 256  # shadows in a batch
RESULT_DEPTH = 100  # of containers in containers
LOWERINGS = 300  # of one function, as its lists and objects find their places
LARGEST_TABLE = 64  # a larger dict or set stays in Python, unless it is differentiated
