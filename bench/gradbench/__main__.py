"""Answer GradBench's messages from stdin, on one core."""

import sys

from bench import machine

if __name__ == "__main__":
    machine.pin()
    from bench.gradbench.protocol import serve  # NumPy must see the thread settings

    serve(sys.stdin, sys.stdout)
