"""Reads the command line, runs a subcommand, and turns errors into an exit status."""

import argparse
import importlib.metadata
import os
import sys
from collections.abc import Callable, Sequence

from enzpy.backend import cache
from enzpy.cli import dump, explain, modes, output
from enzpy.cli.errors import CommandError
from enzpy.errors import EnzpyError

_SPELLING = """\
Each ARG is [NAME=][ACTIVITY:]TYPE, or [NAME=]ACTIVITY if the type can be inferred.

  activity  const, active, dup, noneed, mixed
            (by default float arrays are dup, float scalars active, and the rest const;
            hvp and hessian differentiate only the first argument)
  scalar    float, int, bool, f64, f32, i8 ... i64, u8 ... u64
  array     f64[:], f32[:,:], f64[:,:,F], i64[:,any], or with a shape: f64[500,500]
  other     (f64,int), 0.5, None, 'text', the name of a function or a value in the module

examples:
  enzpy dump heat.py:loss 'u=dup:f64[:,:]' dt=const:float steps=int
  enzpy explain heat.py:loss 'u=f64[500,500]' dt=const:0.1 steps=1000
"""


def _version() -> str:
    try:
        return importlib.metadata.version("enzpy")
    except importlib.metadata.PackageNotFoundError:
        return "(not installed)"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="enzpy", description="Show the derivatives that enzpy writes, and manage its cache."
    )
    parser.add_argument("--version", action="version", version=f"enzpy {_version()}")
    commands = parser.add_subparsers(dest="command", required=True)

    def about_a_call(name: str, purpose: str) -> Callable[..., object]:
        add = commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose.capitalize()}.",
            epilog=_SPELLING,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        ).add_argument
        add("target", metavar="TARGET", help="file.py:function or module:function")
        add("arguments", metavar="ARG", nargs="*", default=[], help="an activity and a type")
        return add

    add = about_a_call("explain", "print what a gradient stores and recomputes, line by line")
    add("--memory", metavar="SIZE", help="checkpoint the time loops to fit in SIZE, such as 500MB")

    add = about_a_call("dump", "print the module that differentiates a function")
    add("--mode", default="reverse", help=f"{', '.join(modes.MODES)} (default: reverse)")
    add(
        "--return",
        dest="returns",
        metavar="ACTIVITY",
        help="the result's activity: active, const or dup (default: it is differentiated)",
    )
    add(
        "--width",
        type=int,
        metavar="N",
        help="carry a batch of N derivatives, or fill N rows or columns of a matrix in each pass",
    )
    add(
        "--target",
        dest="device",
        choices=["cpu", "cuda"],
        help="where it runs (default: cuda for a @cuda.jit kernel, else cpu)",
    )
    add(
        "--ptx",
        nargs="?",
        const="sm_90",
        metavar="ARCH",
        help="print the kernels' PTX instead, for sm_90 or another architecture",
    )
    add("--debug-nans", action="store_true", help="raise where a derivative stops being finite")
    add("--no-optimize", dest="optimize", action="store_false", help="skip the optimiser")
    add(
        "--ir",
        nargs="?",
        const="final",
        metavar="STAGE",
        help="print the IR at a stage: lowered, optimized, differentiated or final (default)",
    )
    add("-o", "--output", metavar="FILE", help="write to FILE, in UTF-8")
    add(
        "--color",
        choices=["auto", "always", "never"],
        default="auto",
        help="auto (default) colours a terminal, unless NO_COLOR is set",
    )

    commands.add_parser("cache", help="describe or empty the disk cache").add_argument(
        "action", choices=["info", "clear"]
    )
    return parser


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    # argparse leaves over any ARG that follows an option.
    options, rest = parser.parse_known_args(argv)
    if unknown := [word for word in rest if options.command == "cache" or word.startswith("-")]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if rest:
        options.arguments = [*options.arguments, *rest]
    return options


def _cache(action: str) -> str:
    try:
        folder = cache.directory()
        if action == "clear":
            count = cache.clear()
            return f"removed {count} {'entry' if count == 1 else 'entries'} from {folder}\n"
    except (OSError, RuntimeError) as error:  # the latter when there is no home folder
        raise CommandError(f"cannot reach the cache: {error}") from None
    sizes = [size for _, size, _ in cache.entries()]
    return (
        f"folder:  {folder}\n"
        f"entries: {len(sizes)}\n"
        f"size:    {sum(sizes) / 1e6:.2f} MB of at most {cache.size_limit() / 1e6:g} MB\n"
    )


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = _parse(argv)
    try:
        if options.command == "cache":
            output.write(_cache(options.action))
        else:
            {"dump": dump, "explain": explain}[options.command].run(options)
    except EnzpyError as error:
        print(f"enzpy: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        # Python flushes stdout again at exit, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return 0
