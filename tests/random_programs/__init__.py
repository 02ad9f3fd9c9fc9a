"""Random Python programs, on which enzpy is compared with plain Python.

A seed decides a program, its arguments and how they are annotated, so one number reproduces a
failure: `python -m tests.random_programs --show SEED`.

Making a program     `generate` (signature, result) -> `kernels`, `stencils` (loop shapes that the
                     optimiser looks for) -> `statements`, `helpers` -> `expressions` -> `scope`
Knowing the answer   `oracle` runs the source on floats, and on the numbers of `dual`
Comparing            `checks`, `modes` and `threads` call enzpy; `reduce` shortens a failing program

`whole_arrays` is a second family (`--arrays`), with its own generator and oracle. `objects` is a
third (`--objects`): lists, dicts, records, closures and recursion.

A new construct is one function under the decorator of a `Menu`, and a stand-in in `dual` if it
calls a new library function. A new mode is one function in `modes.CHECKS`.
"""
