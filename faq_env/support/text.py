"""Labels, numbers and tables as text."""

import unicodedata


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that a label cannot steer a terminal."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def shortened(text: str, letters: int) -> str:
    """The `printable` text, cut to this length if it is longer."""
    text = printable(text)
    return text if len(text) <= letters else f"{text[: letters - 1]}…"


def exact_number(number: float) -> str:
    """The shortest text that gives the same float back. Gambit rejects a plus sign in an exponent.

    >>> [exact_number(number) for number in (3.0, 0.1, 1e20, -0.0)]
    ['3', '0.1', '1e20', '-0.0']
    """
    text = repr(number).replace("e+", "e")
    return text if text == "-0.0" else text.removesuffix(".0")


def aligned(rows: list[list[str]]) -> str:
    """Rows of cells as lines, with each column flush left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
