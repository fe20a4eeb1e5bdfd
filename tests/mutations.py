"""Seeded damage to valid input, for the property that any bytes give a value or a clear error."""

import random

_AWKWARD = [
    *(b"nan", b"inf", b"-1", b"0", b"1e999", b"1e38", b"9" * 5000, b"\0", b"\xff\xfe", b"\r"),
    *(b"\xc2\xb2", b"\xe2\x80\xa8", b"true", b"[]", b"{}", b"1979-05-27", b"[" * 2000),
    *(bytes([character]) for character in b"\n\t \"'#,=:.-x%[]~/\\"),
]


def mutations(samples, count, seed):
    """Yields `count` byte strings, each a sample with a few edits."""
    rng = random.Random(seed)
    for _ in range(count):
        data = rng.choice(samples)
        for _ in range(rng.randint(1, 3)):
            start = rng.randint(0, len(data))
            end = start + rng.choice([0, 0, 1, 1, 3, 10, len(data)])
            borrowed = rng.choice(rng.choice(samples).splitlines(keepends=True))
            insert = rng.choice([b"", rng.randbytes(2), borrowed, *rng.sample(_AWKWARD, 3)])
            data = data[:start] + insert + data[end:]
        yield data
