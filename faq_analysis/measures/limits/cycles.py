"""A table of the cycles in which runs end, as in Calvano, Calzolari, Denicolò & Pastorello (2020)."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from faq_agents import Recording, Rule
from faq_agents.recordings.recording import checked_recording
from faq_agents.rules.schedules import value_at
from faq_analysis.measures.limits.best_actions import BestPlay, best_play
from faq_analysis.measures.limits.deviations import stands_on_path
from faq_env.games.any_game import AnyGame
from faq_env.support.checks import number_in, per_player

CONVERGENCE_COLUMNS = ("converged", "rounds")


def limit_play(recording: Recording, gamma: float | Sequence[float] | None = None) -> pd.DataFrame:
    """Follow the best actions from each run's last state to their cycle. A row per (start, run).

    - converged: whether `until_stable` stopped the run. The others are followed from where they stand.
    - rounds: the rounds before the stable ones, or all of them if the run has not converged.
    - cycle_length, and reward_0, …: each player's mean reward in the cycle.
    - profit_gain, for markets: the total reward, from 0 at Nash profits to 1 at monopoly's.
    - equilibrium_on_path: no single deviation pays in any state of the cycle.
    - best_response_on_path: no other strategy at all pays, even with the longest memory in the game.
    - tied: play met a tie for a best action. The first of them was taken.

    A best action has the highest Q-value or, outside the Q family, the highest probability. Deviations are
    discounted by `gamma`, by default each rule's own. A rule without one takes the largest of the others',
    or else 0.9. Policies recorded elsewhere begin in the game's most likely first state.

    >>> from faq_agents import FixedStrategy, simulate
    >>> from faq_env import repeated
    >>> game = repeated("prisoners_dilemma", initial="CD")
    >>> feud = limit_play(simulate(game, FixedStrategy("tit_for_tat"), steps=10, runs=1))
    >>> feud[["cycle_length", "reward_0"]].to_numpy()
    array([[2. , 2.5]])
    """
    game = checked_recording("recording", recording).game
    gammas = _discounts(recording) if gamma is None else per_player("gamma", gamma, game.players)
    gammas = [number_in("gamma", each, "[0, 1)") for each in gammas]
    parts = [_measure(play, gammas) for play in best_play(recording)]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return convergence(recording).assign(**columns)[limit_columns(game)]


def convergence(recording: Recording) -> pd.DataFrame:
    """Those columns of `limit_play` that every game has."""
    stable = recording.stops.until_stable if recording.stops else 0
    columns = recording.converged, recording.stopped_at - stable * recording.converged
    index = pd.MultiIndex.from_product(
        [range(recording.starts), range(recording.runs)], names=["start", "run"]
    )
    return pd.DataFrame(dict(zip(CONVERGENCE_COLUMNS, map(np.ravel, columns), strict=True)), index)


def limit_columns(game: AnyGame) -> list[str]:
    """The columns that `limit_play` gives for this game."""
    rewards = [f"reward_{player}" for player in range(game.players)]
    earnings = [*rewards, "profit_gain"] if game.benchmarks else rewards
    verdicts = ["equilibrium_on_path", "best_response_on_path", "tied"]
    return [*CONVERGENCE_COLUMNS, "cycle_length", *earnings, *verdicts]


def limit_summary(table: pd.DataFrame) -> pd.DataFrame:
    """The means of `limit_play`'s table, with a row for cycles of length "1", "2", "longer" and "all".

    The columns are `runs`, their `share`, and the table's own. Each mean is followed by its standard error,
    as in `profit_gain_error`. Runs that have not converged count too, and `converged` is the others' share.
    """
    if not isinstance(table, pd.DataFrame) or "cycle_length" not in table:
        raise TypeError(f"table must be what limit_play returns, not a {type(table).__name__} without cycles")
    lengths, summary = table["cycle_length"], {}
    groups = {"1": lengths == 1, "2": lengths == 2, "longer": lengths > 2, "all": lengths > 0}
    for name, members in groups.items():
        share = means_and_errors(members.to_frame("share"))
        summary[name] = {"runs": members.sum(), **share, **means_and_errors(table[members])}
    return pd.DataFrame.from_dict(summary, orient="index").rename_axis("cycle")


def means_and_errors(table: pd.DataFrame) -> dict[str, Any]:
    """Each column's mean under its name, and that mean's standard error under `name_error`."""
    found: dict[str, Any] = {}
    for name, column in table.astype(float).items():
        found |= {str(name): column.mean(), f"{name}_error": column.sem()}
    return found


def _measure(play: BestPlay, gammas: Sequence[float]) -> dict[str, Any]:
    cells, players = play.cells[play.on_cycle], range(play.game.players)
    rewards = {f"reward_{player}": play.mean_over_cycles(play.rewards(player)[cells]) for player in players}
    equilibrium, best_response = np.all([stands_on_path(play, *seat) for seat in enumerate(gammas)], axis=0)
    columns = {
        "cycle_length": play.on_cycle.sum(axis=1),
        **rewards,
        "equilibrium_on_path": equilibrium,
        "best_response_on_path": best_response,
        "tied": (play.tied & (play.visits > 0)).any(axis=1),
    }
    if benchmarks := play.game.benchmarks:
        # Totals, since a firm with high costs may earn nothing at either benchmark.
        nash, monopoly = benchmarks.nash_profits.sum(), benchmarks.monopoly_profits.sum()
        span = np.nan if math.isclose(monopoly, nash, rel_tol=1e-12) else monopoly - nash
        columns["profit_gain"] = (sum(rewards.values()) - nash) / span
    return columns


def _discounts(recording: Recording) -> Sequence[float]:
    # A rule without Q-values may mean something else by gamma.
    known = {
        player: float(value_at(rule.gamma, recording.steps[-1]))
        for player, rule in enumerate(recording.rules or ())
        if "q_values" in rule.slots and hasattr(rule, "gamma")
    }
    usual = max(known.values(), default=Rule.gamma)
    return [known.get(player, usual) for player in range(recording.game.players)]
