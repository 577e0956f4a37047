"""The copies of an opponent that learns, in a vector environment."""

from collections.abc import Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from faq_env.envs.opponents.seating import needs_action_rewards, teach
from faq_env.envs.rounds import Feedback
from faq_env.support.arrays import Floats, Indices
from faq_env.support.checks import discrete_index

# For fewer copies, NumPy's cost per call outweighs a loop.
LEAST_BATCH = 32


class Batch(Protocol):
    """Steps many learners at once. A learner's class offers one by a method `batched(learners)`.

    `copies` holds the numbers of the learners that play this round. Every other array has a row for each of
    them, and means what it does in a `Learner`'s methods.
    """

    def gather(self) -> bool:
        """Called before each `act` and `update`. If it is false, the learners are stepped one by one."""

    def act(self, copies: Indices, observations: Any) -> Indices: ...

    def update(
        self,
        copies: Indices,
        observations: Any,
        actions: Indices,
        rewards: Floats,
        terminated: bool,
        next_observations: Any,
        **feedback: Any,
    ) -> None: ...


class LearnerCopies:
    """A learner for each copy of an environment, stepped as a `Batch` whenever they can be."""

    def __init__(self, learners: Sequence[Any]) -> None:
        self.learners = learners
        # Asked of the class, because a wrapper would pass on the offer of the agent inside it.
        offers = len(learners) >= LEAST_BATCH and hasattr(type(learners[0]), "batched")
        self._batch: Batch | None = learners[0].batched(learners) if offers else None

    def needs_action_rewards(self) -> bool:
        return any(map(needs_action_rewards, self.learners[:1] if self._gathered() else self.learners))

    def act(self, copies: Indices, observations: NDArray[Any], name: str, count: int) -> Any:
        if batch := self._gathered():
            return batch.act(copies, observations)
        each = zip(copies.tolist(), _rows(observations), strict=True)
        return [discrete_index(name, self.learners[copy].act(seen), count) for copy, seen in each]

    def update(
        self, copies: Indices, step: tuple[Any, Indices, Floats, bool, Any], feedback: Feedback
    ) -> None:
        """`step` holds the arguments that every `update` takes."""
        before, actions, rewards, terminated, after = step
        if batch := self._gathered():
            batch.update(copies, before, actions, rewards, terminated, after, **feedback)
            return
        each = zip(*map(_rows, (copies, before, actions, rewards, after)), strict=True)
        for place, (copy, seen, action, reward, seen_next) in enumerate(each):
            hindsight = {key: rows[place] for key, rows in feedback.items()}
            teach(self.learners[copy], (seen, action, reward, terminated, seen_next), hindsight)

    def _gathered(self) -> Batch | None:
        return self._batch if self._batch is not None and self._batch.gather() else None


def _rows(array: NDArray[Any]) -> list[Any]:
    """Python numbers, or vectors."""
    return array.tolist() if array.ndim == 1 else list(array)
