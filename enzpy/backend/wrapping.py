"""Breaks long generated lines, after commas that are inside brackets."""

import io
import tokenize

WIDTH = 100


def wrapped(code: str) -> str:
    return "".join(map(_wrapped_line, io.StringIO(code, newline="\n")))


def _wrapped_line(line: str) -> str:
    """Each line that the emitter writes is a whole statement, or a comment."""
    text = line.lstrip(" ")
    if len(line) <= WIDTH + 1 or text.startswith("#"):
        return line
    margin = line[: len(line) - len(text)]
    pieces, start, depth, brackets = [], 0, 0, ""
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.OP:
            depth += (token.string in "([{") - (token.string in ")]}")
            brackets = (brackets + token.string * (token.string in "([{"))[:depth]
            if token.string == "," and brackets == "(":
                pieces.append(text[start : token.end[1]])
                start = token.end[1]
    lines = [margin]
    for piece in [*pieces, text[start:]]:
        if lines[-1].strip() and len(lines[-1] + piece.rstrip()) > WIDTH:
            lines.append(margin + " " * 7)
        lines[-1] += piece
    return "\n".join(lines)
