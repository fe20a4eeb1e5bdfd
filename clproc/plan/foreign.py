"""Marks a user's code within a program, and reads the compiler's log with the marks taken off."""

import re

_PRIVATE = re.compile(r"_of_user_[0-9a-f]+")
_DIRECTIVE = re.compile(r'#line 1 "((?:\\[0-7]{3})+)"')
# PoCL says "error: FILE:LINE:COLUMN: cause", and others "FILE:LINE:COLUMN: error: cause".
_PLACE = re.compile(r"^(?:error: )?(.+?:\d+):\d+(?: <Spelling=.*?>)?: (?:(?:fatal )?error: )?")


def private_name(name: str, tag: str) -> str:
    """`tag` is hexadecimal."""
    return f"{name}_of_user_{tag}"


def line_directive(name: str) -> str:
    """Has the compiler count the lines that follow as those of this file, whatever its name."""
    data = name.encode("utf-8", "backslashreplace")
    return '#line 1 "{}"'.format("".join(f"\\{byte:03o}" for byte in data))


def has_user_code(source: str) -> bool:
    return "\n#line " in source


def _directed(source: str, line: int) -> str:
    """The file and line that `#line` makes of a line of the program, for NVIDIA, which does not."""
    for distance, text in enumerate(reversed(source.split("\n")[: line - 1]), 1):
        if directive := _DIRECTIVE.fullmatch(text):
            name = bytes(int(digits, 8) for digits in directive[1].split("\\")[1:])
            return f"{name.decode()}:{distance}"
    return f"clproc:{line}"


def faults(log: str, source: str) -> list[str]:
    """Each error as FILE:LINE: cause. Columns are left out, since private names move them."""
    log = re.sub(r"<kernel>:(\d+)", lambda place: _directed(source, int(place[1])), log)
    lines = [line for line in log.splitlines() if "error:" in line or "Cannot find symbol" in line]
    return list(dict.fromkeys(_PLACE.sub(r"\1: ", _PRIVATE.sub("", line)) for line in lines))
