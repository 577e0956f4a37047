"""Between a checkpoint's slots and the tables of the kernel that takes states."""

import math

import numpy as np

from faq_agents.recordings.checkpoint import Checkpoint
from faq_agents.rules.q_family import Rule
from faq_agents.runs.steps import Steps
from faq_agents.simulator.batch import Batch, Piece, check_finite
from faq_agents.simulator.kernels.with_tables.greedy_heads import HEAD_SIZE, SEARCH_WIDTH, prepare_heads
from faq_agents.simulator.kernels.with_tables.kernel import NEVER, Records, Runs, table_kernel
from faq_agents.simulator.kernels.with_tables.rounds import Setting
from faq_agents.simulator.kernels.with_tables.table_steps import BEST, ROW_HEAD, TABLE, Cursor
from faq_agents.simulator.seats import Seats
from faq_env.support.arrays import CACHE_LINE, Floats, Indices, aligned_zeros


class TableBatch(Batch):
    def __init__(self, seats: Seats, checkpoint: Checkpoint) -> None:
        super().__init__(seats, checkpoint)
        self._patience = seats.until_stable or NEVER
        self._layout, size = _table_layout(seats)
        self._numbers = aligned_zeros(self.runs * size + SEARCH_WIDTH)
        self._tables = self._numbers[:-SEARCH_WIDTH].reshape(self.runs, size)
        for player, (rule, slots) in enumerate(zip(seats.rules, checkpoint.slots, strict=True)):
            for name, values in self._slots_of(player).items():
                values[...] = slots[name].reshape(values.shape)
            if isinstance(rule, Rule):
                self._prepare_q_table(player, rule)
            if seats.all_greedy:
                prepare_heads(self._table_of(player), self._heads_of(player))
        states, changed_at = (
            np.zeros(self.runs, np.int64) if given is None else given.copy()
            for given in (checkpoint.states, checkpoint.changed_at)
        )
        self._runs, self._counts = (
            Runs(size, checkpoint.generators.copy(), states, changed_at),
            checkpoint.counts.copy(),
        )
        cursor = Cursor(*(self._rows(1, len(seats.rules), np.uint64)[0] for _ in Cursor._fields))
        self._scratch = (self._empty_state(2), cursor, *np.zeros((3, seats.width), np.intp))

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
        checkpoint.counts[...] = self._counts
        for name in ("generators", "states", "changed_at"):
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
        setting = Setting(
            self._seat_table,
            *seats.between(self.step, end),
            self.step,
            self._layout,
            seats.world,
            self._numbers,
            seats.has_large_tables,
            self._counts,
            seats.until_stable is not None,
        )
        # The general kernel is given no shape, or it would be compiled for each number of players.
        advance, game_shape = (
            table_kernel(seats.width, seats.all_greedy),
            seats.game.shape if seats.all_greedy else (),
        )
        when = stops if stops.size else np.array([end]), self._patience
        advance(setting, game_shape, self._runs, playing, self._scratch, *when, records)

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
        """A view, (run, observation, number of a head)."""
        first, shape = self._layout["first_head"][0], (self.seats.game.states, len(self._layout), HEAD_SIZE)
        heads = self._tables[:, first : first + math.prod(shape)].reshape(-1, *shape)
        return heads[:, : self._layout["observations"][player], player]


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
    if seats.all_greedy:
        layout["first_head"] = size + HEAD_SIZE * np.arange(len(layout))
        size += HEAD_SIZE * len(layout) * seats.game.states
    # Each run's tables begin on a cache line.
    return layout, size + -size % (CACHE_LINE // 8)
