"""Splits a user's OpenCL C into tokens, and finds the names that it declares at file scope."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<comment> //(?:\\\n|[^\n])* | /\*.*?\*/ )
      | (?P<space> \\\n | \s )
      | (?P<string> "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' )
      | (?P<number> \.?\d(?:[eEpP][+-]|[\w.])* )
      | (?P<name> [^\W\d]\w* )
      | (?P<sign> /\* | -> | . )""",
    re.VERBOSE | re.DOTALL,
)
_CLOSING = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    line: int
    directive: bool
    """Whether it is on a line of the preprocessor's."""


class SourceError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"{line}: {cause}")


def tokens_of(text: str) -> list[Token]:
    """All but white space."""
    tokens, line, directive = [], 1, False
    for match in _TOKEN.finditer(text):
        if match[0] == "/*":
            raise SourceError(line, "this comment never ends; close it with */")
        directive = match[0] == "#" or (directive and match[0] != "\n")
        if match.lastgroup != "space":
            tokens.append(Token(str(match.lastgroup), match[0], match.start(), line, directive))
        line += match[0].count("\n")
    return tokens


def nested(tokens: Sequence[Token]) -> Iterator[tuple[int, list[int]]]:
    """The index of each token of C proper, and those of the brackets that are open around it.

    A bracket left open would have the compiler blame the code that follows the user's.
    """
    around: list[int] = []
    for index, token in enumerate(tokens):
        if token.directive or token.kind == "comment":
            continue
        if token.text in _CLOSING.values():
            if not around:
                raise SourceError(token.line, f"this {token.text} closes nothing")
            if _CLOSING[tokens[around[-1]].text] != token.text:
                break
            around = around[:-1]
        yield index, around
        if token.text in _CLOSING:
            around = [*around, index]
    if around:
        opening = tokens[around[-1]]
        raise SourceError(opening.line, f"this {opening.text} has no {_CLOSING[opening.text]}")


def macros(tokens: Sequence[Token]) -> dict[str, int]:
    """The index of each macro's name where it is defined."""
    return {
        tokens[index].text: index
        for index in range(2, len(tokens))
        if (tokens[index - 2].text, tokens[index - 1].text) == ("#", "define")
    }


def declared(code: Sequence[Token]) -> set[str]:
    """Macros, functions, constants, types and enumerators. `code` holds no comments."""
    names, in_value = set(macros(code)), False
    texts = [token.text for token in code] + [""]
    for index, around in nested(code):
        before, text, after = texts[index - 1], texts[index], texts[index + 1]
        if not around:
            in_value = text == "=" or (in_value and text not in (",", ";"))
            is_declared = not in_value and after in ("(", "[", "{", "=", ",", ";")
        else:
            in_enum = "enum" in texts[max(around[0] - 2, 0) : around[0]] and len(around) == 1
            is_declared = in_enum and before in ("{", ",")
        is_keyword = text in ("struct", "union", "enum") or text.startswith("__")
        if is_declared and code[index].kind == "name" and not is_keyword:
            names.add(text)
    return names


def members(code: Sequence[Token]) -> set[Token]:
    """The tokens that name a member of a struct or of a vector, which has a scope of its own."""
    texts = [token.text for token in code] + [""]
    found = {token for index, token in enumerate(code) if texts[index - 1] in (".", "->")}
    for index, around in nested(code):
        opening = around[-1] if around else 0
        in_struct = {"struct", "union"} & set(texts[max(opening - 2, 0) : opening])
        if in_struct and texts[opening] == "{" and texts[index + 1] in (";", ",", "["):
            found.add(code[index])
    return found
