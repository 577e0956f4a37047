"""Objects that are nothing but their arguments."""

from abc import ABC, abstractmethod
from dataclasses import FrozenInstanceError
from typing import Any, Self

import numpy as np


class Value(ABC):
    """Immutable once `__init__` has called `_freeze`, and compared and copied by its arguments."""

    _frozen = False

    @abstractmethod
    def arguments(self) -> dict[str, Any]:
        """The constructor's arguments, in order, that make this value again."""

    def replace(self, **changes: Any) -> Self:
        """A copy with some of the constructor's arguments changed."""
        return type(self)(**self.arguments() | changes)

    def _freeze(self) -> None:
        self._frozen = True

    def __setattr__(self, name: str, value: Any) -> None:
        if self._frozen:
            raise FrozenInstanceError(f"cannot assign to {name!r}: a {type(self).__name__} is immutable")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise FrozenInstanceError(f"cannot delete {name!r}: a {type(self).__name__} is immutable")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Value):
            return NotImplemented
        ours, theirs = self.arguments(), other.arguments()
        return ours.keys() == theirs.keys() and all(map(_same, ours.values(), theirs.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        # Copies go through the constructor, which makes their arrays read-only too.
        return type(self), tuple(self.arguments().values())


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) or isinstance(second, np.ndarray):
        return np.array_equal(first, second)
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(_same, first, second))
    return bool(first == second)
