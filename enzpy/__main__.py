"""`python -m enzpy` is the `enzpy` command."""

import sys

from enzpy.cli import main

if __name__ == "__main__":
    sys.exit(main())
