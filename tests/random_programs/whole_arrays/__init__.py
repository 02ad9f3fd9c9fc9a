"""The family of programs that use whole-array NumPy, among the scalar statements of the other.

Making a program     `generate` (body, result) -> `arguments`; `patterns` (what loop fusion looks
                     for, and what must stop it) -> `statements` -> `expressions` -> `views`
Knowing the answer   `oracle` runs the source on the arrays of `traced`, which write a `tape`

A new library function needs a stand-in in `traced`.
"""
