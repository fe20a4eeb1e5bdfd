"""Writes the OpenCL C that finds medians with `smaller` and `larger` alone, so in every lane."""

from functools import reduce

from clproc.plan.calls import Call, Code

_KERNEL = """
INLINE void {name}(Tile tile) {{
    FOR_BANDS(y, 0, tile.height, 2) FOR_COLUMNS(x, 0, tile.width) {{
        {statements}
        put(layer(tile, 1), x, y, {upper});
        put(layer(tile, 1), x, y + 1, {lower});
    }}
}}
"""


class _Network:
    """Values are the names of variables. The compiler drops those that no median needs."""

    def __init__(self) -> None:
        self.statements: list[str] = []

    def value(self, expression: str) -> str:
        name = f"m{len(self.statements)}"
        self.statements.append(f"const vf {name} = {expression};")
        return name

    def smaller(self, a: str, b: str) -> str:
        return self.value(f"smaller({a}, {b})")

    def larger(self, a: str, b: str) -> str:
        return self.value(f"larger({a}, {b})")

    def merged(self, a: list[str], b: list[str]) -> list[str]:
        """Batcher's odd-even merge of two sorted lists."""
        if not a or not b:
            return a + b
        if len(a) == len(b) == 1:
            return [self.smaller(a[0], b[0]), self.larger(a[0], b[0])]
        first, *evens = self.merged(a[0::2], b[0::2])
        odds = self.merged(a[1::2], b[1::2])
        pairs = [self.merged([odd], [even]) for odd, even in zip(odds, evens, strict=False)]
        unpaired = odds[len(pairs) :] + evens[len(pairs) :]
        return [first, *(value for pair in pairs for value in pair), *unpaired]

    def sorted(self, taps: list[tuple[int, int]]) -> list[str]:
        if len(taps) == 1:
            return [self.value("tap(tile, x + {}, y + {})".format(*taps[0]))]
        half = len(taps) // 2
        return self.merged(self.sorted(taps[:half]), self.sorted(taps[half:]))

    def median(self, many: list[str], few: list[str]) -> str:
        """Of two sorted lists: the least top of all the ways to draw the lower half from them."""
        middle = (len(many) + len(few)) // 2
        tops = [self.larger(value, many[middle - 1 - n]) for n, value in enumerate(few)]
        return reduce(self.smaller, tops, many[middle])


def median_call(across: int, down: int) -> Call:
    """Fills layer 1, two rows at a time: their windows share all rows but one, sorted once."""
    network, name = _Network(), f"medians_{across}_{down}"

    def rows(first: int, last: int) -> list[str]:
        columns = range(-across, across + 1)
        return network.sorted([(x, y) for y in range(first, last + 1) for x in columns])

    shared = rows(1 - down, down)
    upper, lower = (network.median(shared, rows(own, own)) for own in (-down, down + 1))
    statements = "\n        ".join(network.statements)
    text = _KERNEL.format(name=name, statements=statements, upper=upper, lower=lower)
    return Call((Code(text),), name)
