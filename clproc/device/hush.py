"""Keeps Clang's "1 error generated." from the user: it goes to stderr, and no option stops it."""

import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_COUNT = re.compile(rb"(\d+ warnings? and )?\d+ (errors?|warnings?) generated\.\n")
_STDERR = 2
_redirecting = threading.Lock()


@contextmanager
def hushed_compiler() -> Iterator[None]:
    """What else is written to stderr meanwhile, by any thread, comes out afterwards."""
    with _redirecting, tempfile.TemporaryFile() as held, open(os.dup(_STDERR), "wb", 0) as stderr:
        try:
            os.dup2(held.fileno(), _STDERR)
            yield
        finally:
            os.dup2(stderr.fileno(), _STDERR)
            held.seek(0)
            with suppress(OSError):
                stderr.write(_COUNT.sub(b"", held.read()))
