"""The family of programs that use lists, dicts, records, closures, generators and recursion.

Making a program     `generate` (theme, body) -> `functions`, `control` -> `statements` ->
                     `expressions` -> `scope` (the paths to each object) -> `kinds`
                     `checksums` makes the result depend on all that the body leaves
Choosing a program   `screen` runs each draft, and most must change if objects are not shared

The arguments are floats, integers and arrays, so the oracle and checks are the scalar family's.
A new record is one `Kind` in `kinds`, and its class beside it.
"""
