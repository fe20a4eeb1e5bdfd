"""Marks a user's code within a program, and reads the compiler's log with the marks taken off."""

import re

_PRIVATE = re.compile(r"_of_user_[0-9a-f]+")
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


def faults(log: str) -> list[str]:
    """Each error as FILE:LINE: cause. Columns are left out, since private names move them."""
    lines = [line for line in log.splitlines() if "error:" in line or "Cannot find symbol" in line]
    return list(dict.fromkeys(_PLACE.sub(r"\1: ", _PRIVATE.sub("", line)) for line in lines))
