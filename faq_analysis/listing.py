"""Lists of joint policies that print as tables and carry their own caveats."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar, overload

import numpy as np

from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.text import aligned

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False, repr=False)
class Listing(Sequence[Item]):
    """A sequence, with `notes` on what it may leave out."""

    items: tuple[Item, ...]
    notes: tuple[str, ...]

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Item, ...]: ...
    def __getitem__(self, index: int | slice) -> Item | tuple[Item, ...]:
        return self.items[index]

    def __len__(self) -> int:
        return len(self.items)


def in_order(policies: Floats) -> list[int]:
    """The rows' places, by the first action's probability, then the next. Rounding does not break a tie."""
    return np.lexsort(policies.round(9).T[::-1]).tolist()


def policy_cells(policies: PerPlayer) -> list[str]:
    return [f"({', '.join(f'{probability:.6g}' for probability in own)})" for own in policies]


def player_headings(policies: PerPlayer) -> list[str]:
    return [f"player {player}" for player in range(len(policies))]


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def report(title: str, rows: Sequence[Sequence[str]], notes: Iterable[str]) -> str:
    """A title, then a table whose first row is its headings, then notes."""
    lines = [f"  {line}" for line in aligned(list(map(list, rows))).splitlines()]
    return "\n".join([title, *(lines if len(rows) > 1 else []), *notes])
