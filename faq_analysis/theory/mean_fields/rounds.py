"""How far one round scatters a mean field's coordinates."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import block_diag

from faq_agents.rules.schedules import value_at
from faq_analysis.theory import breakdown
from faq_analysis.theory.mean_fields.fields import StatelessField
from faq_analysis.theory.mean_fields.seats import ProgramSeat, QSeat
from faq_analysis.theory.update_noise import UpdateNoise
from faq_env.support.arrays import Floats, Indices


class RoundNoise:
    """Each method takes the coordinates of some starts, and answers for each start."""

    def __init__(self, field: StatelessField) -> None:
        self._field, self._noise = field, UpdateNoise(field.game, field.rules)
        self._q_seats: list[tuple[QSeat, slice, slice]] = []
        # With each comes, for each cell, the number that the seat gives to that round.
        self._other_seats: list[tuple[ProgramSeat, slice, Indices]] = []
        cells = np.arange(field.game.cells).reshape(field.game.shape)
        for player, (seat, part) in enumerate(zip(field.seats, field.parts.slices, strict=True)):
            if isinstance(seat, QSeat):
                self._q_seats.append((seat, part, field.layout.slices[player]))
            elif isinstance(seat, ProgramSeat):
                self._other_seats.append((seat, part, np.moveaxis(cells, player, 0).ravel().argsort()))
        # UpdateNoise has the Q family first.
        is_other = field.parts.per_action([not isinstance(seat, QSeat) for seat in field.seats])
        self._order = is_other.argsort(kind="stable").argsort()
        self._identities = [np.eye(seat.size) for seat, _, _ in self._other_seats]

    def covariances(self, points: Floats, step: float) -> Floats:
        """Of one step's changes."""
        found = []
        for point, learners in zip(points, self._learners(points, step), strict=True):
            others = [seat.changes(point[part], step)[:, rounds] for seat, part, rounds in self._other_seats]
            found.append(self._noise.covariance(*learners, np.vstack(others) if others else None))
        maps = [seat.coordinates({"q_values": np.eye(seat.size)}, step) for seat, _, _ in self._q_seats]
        to_coordinates = block_diag(*maps, *self._identities)[:, self._order]
        return to_coordinates.T @ np.array(found) @ to_coordinates

    def chances_of_a_jump(self, points: Floats, step: float) -> Floats:
        """That a round moves some logit too far for it to count as noise."""
        limits = np.array(
            [
                value_at(seat.rule.temperature, step) * breakdown.largest_step(seat.rule.leniency)
                for seat, _, _ in self._q_seats
                for _ in range(seat.size)
            ]
        )
        chances = []
        for point, learners in zip(points, self._learners(points, step), strict=True):
            jumps = self._noise.exceeds(limits, *learners)
            for seat, part, rounds in self._other_seats:
                moves = seat.changes(point[part], step).T @ seat.log_slopes(point[part], step)
                jumps |= np.ptp(moves, axis=1)[rounds] > breakdown.LARGEST_STEP
            chances.append(self._noise.chances(learners[0]) @ jumps)
        return np.array(chances)

    def _learners(self, points: Floats, step: float) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Everyone's policies, and the Q family's step sizes and Q-values."""
        policies, none = self._field.to_policies(points, step), points[:, :0]
        sizes = [seat.step_sizes(policies[:, actions], step) for seat, _, actions in self._q_seats]
        values = [seat.slots(points[:, part], step)["q_values"] for seat, part, _ in self._q_seats]
        return zip(policies, np.hstack([none, *sizes]), np.hstack([none, *values]), strict=True)
