"""`enzpy explain`: prints what a gradient does with each line of a function."""

import argparse

from enzpy.api import arguments
from enzpy.api.dispatch import code_of
from enzpy.api.explaining import explanation_of
from enzpy.cli import binding, modes, output, spelling, target
from enzpy.cli.errors import CommandError
from enzpy.errors import EnzpyError
from enzpy.marks.checkpoints import within_budget

_FOR_SIZES = (
    "For sizes, give each argument its value or its shape, as in 'u=f64[500,500]' steps=100."
)


def run(options: argparse.Namespace) -> None:
    # Imported before the user's folder is on the path, where it could hide what this imports.
    from enzpy import pipeline  # noqa: F401

    with output.diverted(), target.loaded(options.target) as (module, f):
        code_of(f)
        given = [spelling.parse(word, module) for word in options.arguments]
        args, keywords = binding.bind(f, given)
        request = modes.request(modes.parse("reverse-with-primal", None, None), f, args, keywords)
        can_run = len(args) == len(given) and all(each.is_value for each in given)
        f, values = within_budget(f, options.memory), arguments.values_of(args)
        try:
            explanation = explanation_of(f, values, request, can_run)
        except EnzpyError:
            raise
        except Exception as error:
            what = f"{type(error).__name__}: {error}"
            raise CommandError(f"with these arguments the function raises {what}") from None
    output.write(f"{explanation}\n" + ("" if can_run else f"\n{_FOR_SIZES}\n"))
