"""Between a checkpoint's slots and the tables of the kernel that takes states."""

import numpy as np

from faq_agents.recordings.checkpoint import Checkpoint
from faq_agents.rules.q_family import Rule
from faq_agents.runs.steps import Steps
from faq_agents.simulator.batch import Batch, Piece, check_finite
from faq_agents.simulator.kernels import greedy_steps
from faq_agents.simulator.kernels.greedy_steps import Shared
from faq_agents.simulator.kernels.table_steps import BEST, ROW_HEAD, TABLE, Cursor
from faq_agents.simulator.kernels.with_tables import NEVER, Records, Runs, find_step_sizes, table_kernel
from faq_agents.simulator.seats import Seats
from faq_env.support.arrays import Floats, Indices


class TableBatch(Batch):
    def __init__(self, seats: Seats, checkpoint: Checkpoint) -> None:
        super().__init__(seats, checkpoint)
        self._patience = seats.until_stable or NEVER
        self._layout, size = _table_layout(seats)
        self._tables = np.zeros((self.runs, size))
        for player, (rule, slots) in enumerate(zip(seats.rules, checkpoint.slots, strict=True)):
            for name, values in self._slots_of(player).items():
                values[...] = slots[name].reshape(values.shape)
            if isinstance(rule, Rule):
                self._prepare_q_table(player, rule)
        states, changed_at = (
            np.zeros(self.runs, np.int64) if given is None else given.copy()
            for given in (checkpoint.states, checkpoint.changed_at)
        )
        generators, counts = checkpoint.generators.copy(), checkpoint.counts.copy()
        players = range(len(seats.rules) if seats.all_greedy else 0)
        heads = np.hstack([np.empty((self.runs, 0)), *map(self._heads_of, players)])
        self._runs = Runs(
            self._tables.ravel(), size, generators, states, changed_at, counts, heads, heads.view(np.int64)
        )

        cursor = Cursor(*(self._rows(1, len(seats.rules), np.uint64)[0] for _ in Cursor._fields))
        self._scratch = (self._empty_state(2), cursor, *np.zeros((2, seats.width), np.intp))

    @property
    def stopped_runs(self) -> int:
        return self.runs - len(self._playing())

    @property
    def stable_share(self) -> float:
        return float(np.minimum((self.step - self._runs.changed_at) / self._patience, 1).mean())

    def save_into(self, checkpoint: Checkpoint) -> None:
        for player, slots in enumerate(checkpoint.slots):
            for name, values in self._slots_of(player).items():
                slots[name][...] = values.reshape(slots[name].shape)
                check_finite(slots[name])
        for name in ("generators", "counts", "states", "changed_at"):
            if (array := getattr(checkpoint, name)) is not None:
                array[...] = getattr(self._runs, name)

    def _advance(self, stops: Steps, end: int) -> list[Piece]:
        seats, playing = self.seats, self._playing()
        shape = (len(playing), len(stops) + 1)
        records = Records(
            np.empty((*shape, seats.record_size)),
            np.empty((*shape, self._cells), np.int64),
            self._rows(1, seats.row_record_size)[0],
        )
        exploration, arguments = seats.between(self.step, end)
        shared = self._shared(exploration[..., 0], arguments, end - self.step) if seats.all_greedy else None
        advance = table_kernel(
            seats.width, seats.all_greedy, shared.sizes if shared and seats.is_long else ()
        )
        parameters = self._seat_table, exploration, arguments, self._layout
        when = self.step, stops if stops.size else np.array([end]), self._patience
        advance(*parameters, seats.world, self._runs, playing, self._scratch, shared, *when, records)

        # A run's records from its stop on are all its last.
        stopped_at = self._runs.changed_at[playing] + self._patience
        later = (stops >= stopped_at[:, None]).nonzero()
        pieces = []
        if stops.size:
            for array in records[:2]:
                array[later] = array[later[0], -1]
            made = slice(self._recorded, self._recorded + len(stops))
            pieces.append(Piece(playing, made, records.values[:, :-1], records.counts[:, :-1]))
        if (stopped := stopped_at <= end).any():
            rest = slice(self._recorded + len(stops), None)
            pieces.append(
                Piece(playing[stopped], rest, records.values[stopped, -1:], records.counts[stopped, -1:])
            )
        return pieces

    def _shared(self, epsilons: Floats, arguments: Floats, rounds: int) -> Shared:
        game, steps = self.seats.game, max(len(epsilons), len(arguments))
        step_sizes = np.empty((steps, game.players, 2))
        find_step_sizes(self._seat_table, epsilons, arguments, step_sizes)
        is_steady = (step_sizes[:-1] == step_sizes[1:]).all()
        return Shared(
            tuple(zip(game.shape, game.observation_counts, strict=True)),
            self.seats.world.rewards.ravel(),
            np.array(np.broadcast_to(epsilons.T, (game.players, rounds + 1)), order="C"),
            (step_sizes[0] if is_steady else step_sizes).ravel(),
            np.empty(game.players),
            np.empty(game.players * greedy_steps.STRETCH),
            np.empty(2 * game.players * greedy_steps.STRETCH, np.int32),
        )

    def _playing(self) -> Indices:
        return np.flatnonzero(self._runs.changed_at + self._patience > self.step)

    def _table_of(self, player: int) -> Floats:
        """A view, (run, observation, number of a row)."""
        first, observations, row_size = self._layout[["first", "observations", "row_size"]][player].tolist()
        return self._tables[:, first : first + observations * row_size].reshape(-1, observations, row_size)

    def _slots_of(self, player: int) -> dict[str, Floats]:
        """Views, (run, observation, action)."""
        names = self.seats.rules[player].slots
        return dict(
            zip(names, np.split(self._table_of(player)[..., ROW_HEAD:], len(names), axis=-1), strict=True)
        )

    def _prepare_q_table(self, player: int, rule: Rule) -> None:
        table, slots = self._table_of(player), self._slots_of(player)
        table[..., BEST] = slots["q_values"].max(axis=-1)
        if 1 < rule.batch < table.shape[1]:
            # The observations of a batch that is under way come first, where later rounds leave them alone.
            visited_first = np.argsort(~slots["visits"].any(axis=-1), axis=1, kind="stable")
            trail = self._layout["trail"][player]
            self._tables[:, trail : trail + rule.batch] = visited_first[:, : rule.batch]

    def _heads_of(self, player: int) -> Floats:
        values, best = self._slots_of(player)["q_values"], self._table_of(player)[..., BEST]
        first_best, tied = values.argmax(axis=-1), (values == best[..., None]).sum(axis=-1) > 1
        heads = np.zeros((*best.shape, greedy_steps.HEAD_SIZE))
        heads[..., greedy_steps.BEST] = best
        heads[..., greedy_steps.RUNNER_UP] = np.where(tied, best, np.nextafter(best, -np.inf))
        heads.view(np.int64)[..., greedy_steps.GREEDY] = np.where(tied, -1 - first_best, first_best)
        return heads.reshape(self.runs, -1)


def _table_layout(seats: Seats) -> tuple[np.ndarray, int]:
    """A TABLE for each player, and the numbers that one run's tables take."""
    layout, size = np.zeros(len(seats.rules), TABLE), 0
    each = zip(
        layout, seats.rules, seats.game.observation_counts, seats.game.shape, seats.record_rows, strict=True
    )
    for table, rule, observations, actions, rows in each:
        batch, expected = (rule.batch, rule.bootstrap == "expected") if isinstance(rule, Rule) else (1, False)
        row_size = ROW_HEAD + len(rule.slots) * actions
        trail = size + observations * row_size
        table["first"], table["observations"], table["row_size"] = size, observations, row_size
        table["batch"], table["trail"], table["expected"] = batch, trail, expected
        table["first_policy"], table["first_trace"] = rows["policies"].start, rows[rule.traces[0]].start
        table["traces"], size = len(rule.traces), trail + (batch if 1 < batch < observations else 0)
    return layout, size
