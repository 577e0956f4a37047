"""Where play spends its time, when the policies of a game with states are held fixed."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from faq_analysis.equations.mean_fields.chains import ChainTables, shares_of, transitions_of
from faq_analysis.theory.states.layout import layout_of
from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats, Indices

MOST_STATES = 1024
# Of the table of what can follow each state and joint action, and of each player's view.
MOST_ENTRIES = 20_000_000


def why_too_large(game: AnyGame) -> str | None:
    """A sentence on why the game's chain cannot be worked out, or None if it can."""
    if game.states > MOST_STATES:
        return f"theory takes at most {MOST_STATES:,} states, but {game!r} has {game.states:,}"
    outcomes = game.states * game.cells * game.outcomes(0, 0).chances.size
    views = (count**2 * actions for count, actions in zip(game.observation_counts, game.shape, strict=True))
    if (entries := max(outcomes, *views)) > MOST_ENTRIES:
        return f"theory takes tables of at most {MOST_ENTRIES:,} entries, but {game!r} needs {entries:,}"
    return None


class Chain:
    """Policies are joint, as in `layout`."""

    def __init__(self, game: AnyGame) -> None:
        if cause := why_too_large(game):
            raise ValueError(cause)
        self.game, self.layout = game, layout_of(game)
        states = np.arange(game.states)
        next_states, chances, rewards = game.outcomes(states[:, None], np.arange(game.cells))
        self.tables = ChainTables(
            self.layout.offsets,
            np.array(game.shape, np.intp),
            np.array([game.observe(player, states) for player in range(game.players)], np.intp),
            np.indices(game.shape, np.intp).reshape(game.players, -1),
            np.array((rewards * chances).sum(axis=-1), order="C"),
            np.array(next_states, np.intp, order="C"),
            np.array(chances, np.float64, order="C"),
        )

    def hides_states_from(self, player: int) -> bool:
        return len(np.unique(self.tables.observations[player])) < self.game.states

    def transitions(self, policies: Floats) -> Floats:
        """(state, next state)."""
        return transitions_of(np.array(policies), *self.tables)

    def visits(self, policies: Floats) -> Floats:
        """Each state's long-run share of the rounds, averaged over where play may begin and end up."""
        matrix, visits = self.transitions(policies), np.zeros(self.game.states)
        classes, transient = _closed_classes(matrix, self.game.initial)
        weights = _chances_of_ending_in(classes, transient, matrix, self.game.initial)
        for states, weight in zip(classes, weights, strict=True):
            visits[states] = weight * shares_of(matrix[np.ix_(states, states)].copy())
        return visits

    def why_runs_part(self, is_played: NDArray[np.bool_]) -> str | None:
        """A sentence if, with these actions played, play can end up in more than one closed class."""
        if len(classes := self._classes(is_played)) == 1:
            return None
        first, second = (self.game.state_label(int(states[0])) for states in classes[:2])
        return (
            f"play in {self.game!r} ends up for good in one of {len(classes)} closed sets of states, such as "
            f"those of {first!r} and {second!r}, so no one equation describes all runs: "
            "give the game an initial= state that leads to only one"
        )

    def places(self, is_played: NDArray[np.bool_]) -> Indices:
        """A number for each state that play keeps visiting, and −1 for the others."""
        if cause := self.why_runs_part(is_played):
            raise ValueError(cause)
        (states,), places = self._classes(is_played), np.full(self.game.states, -1)
        places[states] = np.arange(len(states))
        return places

    def relaxation_time(self, policies: Floats, places: Indices) -> float:
        """The rounds in which play, among the states that have places, forgets where it was."""
        matrix = self.transitions(policies)[np.ix_(places >= 0, places >= 0)]
        # A periodic chain never forgets, but its visits even out, so only real parts count.
        gaps = np.sort(1 - np.linalg.eigvals(matrix).real)[1:]
        return float(1 / max(gaps.min(initial=1), np.finfo(float).eps))

    def _classes(self, is_played: NDArray[np.bool_]) -> list[Indices]:
        return _closed_classes(self.transitions(is_played.astype(np.float64)), self.game.initial)[0]


def _closed_classes(matrix: Floats, initial: Floats) -> tuple[list[Indices], Indices]:
    """Of the states that play can reach: each class that it never leaves, and the others."""
    states = len(matrix)
    edges = np.pad(np.vstack([matrix > 0, initial > 0]), [(0, 0), (0, 1)])
    graph = csr_array(edges.astype(np.float64))
    reached = np.sort(breadth_first_order(graph, states, return_predecessors=False))[:-1]
    labels = connected_components(graph, connection="strong")[1]
    leaks = (edges & (labels[:, None] != labels)).any(axis=1)
    closed = np.setdiff1d(labels[reached], labels[leaks])
    transient = reached[~np.isin(labels[reached], closed)].astype(np.intp)
    return [np.flatnonzero(labels == label) for label in closed], transient


def _chances_of_ending_in(
    classes: list[Indices], transient: Indices, matrix: Floats, initial: Floats
) -> Floats:
    """If play began anew whenever it entered a class, these would be the classes' shares."""
    if len(classes) == 1:
        return np.ones(1)
    rows = np.vstack([np.tile(initial, (len(classes), 1)), matrix[transient]])
    entering = [rows[:, states].sum(axis=1) for states in classes]
    shares = shares_of(np.array(np.column_stack([*entering, rows[:, transient]]), order="C"))[: len(classes)]
    return shares / shares.sum()
