"""Lists of joint policies that print as tables and carry their own caveats."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar, overload

import numpy as np

from faq_env.games.game import Labels, default_labels
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.text import aligned, printable

Item = TypeVar("Item")

# A policy with more probabilities prints as its leading actions.
MOST_PROBABILITIES = 6
LEADING_ACTIONS = 3
MOST_OBSERVATIONS = 4
LONGEST_LABEL = 24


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


def policy_cells(policies: PerPlayer, actions: Labels | None = None) -> list[str]:
    """Each policy as its probabilities or, if it is long, as its leading actions by name."""
    labels = actions or default_labels([policy.shape[-1] for policy in policies])
    return [_policy_cell(policy, names) for policy, names in zip(policies, labels, strict=True)]


def _policy_cell(policy: Floats, labels: Sequence[str]) -> str:
    if policy.ndim == 1:
        return numbers_cell(policy) if len(policy) <= MOST_PROBABILITIES else _leading_actions(policy, labels)
    shown, more = policy[:MOST_OBSERVATIONS], len(policy[MOST_OBSERVATIONS:])
    if len(labels) == 2:
        cell = f"{_shortened(printable(labels[0]))}: {numbers_cell(shown[:, 0])}"
    else:
        cell = "; ".join(_policy_cell(row, labels) for row in shown)
    return cell + f" and {more:,} more" * bool(more)


def numbers_cell(numbers: Iterable[float]) -> str:
    return f"({', '.join(f'{number:.6g}' for number in numbers)})"


def _leading_actions(policy: Floats, labels: Sequence[str]) -> str:
    if np.ptp(policy) < 1e-9:
        return f"all {len(policy):,}: {policy[0]:.3g} each"
    # Rounding does not break a tie.
    played = np.lexsort([policy == 0, -policy.round(12)])[: np.count_nonzero(policy)]
    leading, others = played[:LEADING_ACTIONS], played[LEADING_ACTIONS:]
    parts = [f"{_shortened(printable(labels[action]))}: {policy[action]:.3g}" for action in leading]
    if len(others):
        parts.append(f"{len(others):,} more: {policy[others].sum():.3g}")
    return ", ".join(parts)


def _shortened(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 10]}...{label[-7:]}"


def player_headings(policies: PerPlayer) -> list[str]:
    return [f"player {player}" for player in range(len(policies))]


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def report(title: str, rows: Sequence[Sequence[str]], notes: Iterable[str]) -> str:
    """A title, then a table whose first row is its headings, then notes."""
    lines = [f"  {line}" for line in aligned(list(map(list, rows))).splitlines()]
    return "\n".join([title, *(lines if len(rows) > 1 else []), *notes])
