"""What is estimated: the rates, and the temperatures unless they are given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faq_analysis.measures.estimation.motion import Track, velocities
from faq_analysis.theory.flows import Flow, Replicator, ReplicatorEntropy
from faq_env.games.game import Game
from faq_env.support.arrays import Floats
from faq_env.support.checks import number_in, per_player

# Where the search begins, as shares of the range of a player's payoffs. It may end anywhere.
FIRST_TEMPERATURES = (1.0, 0.2, 0.04, 0.008)
# A player that seems to stand still is first tried at this share of the fastest one's speed.
SLOWEST_GUESS = 1e-6


@dataclass(frozen=True)
class Unknowns:
    """Flows by the logs of their unknown parameters. Adding to all logs alike changes only the speed.

    `rates @ logs` and `temperatures @ logs` are the logs of each player's; `temperatures` is None if the
    `template` keeps its own. Each of the `guesses` is a flow to begin from, whose speed does not matter.
    """

    template: Flow
    rates: Floats
    temperatures: Floats | None
    guesses: Sequence[Floats]

    def flow(self, logs: Floats) -> Flow:
        rates = np.exp(self.rates @ logs).tolist()
        if self.temperatures is None:
            return self.template.with_rate(rates)
        temperatures = np.exp(self.temperatures @ logs).tolist()
        return ReplicatorEntropy(self.template.game, temperatures, rates, self.template.leniency)


def one_rate(flow: Flow) -> Unknowns:
    """Any flow, with the same unknown rate for all players."""
    return Unknowns(flow, np.ones((flow.game.players, 1)), None, [np.zeros(1)])


def each_rate(flow: Flow, track: Track) -> Unknowns:
    """Any flow, with an unknown rate for each player."""
    players = flow.game.players
    regressed = _regress(track, [velocities(flow.with_rate(1.0), track.layout, track.mean)])
    return Unknowns(flow, np.eye(players), None, [np.zeros(players), regressed[0]])


def each_rate_and_temperature(game: Game, leniency: int | Sequence[int], track: Track) -> Unknowns:
    """The logs are of each player's rate / τ, and then of each one's rate."""
    ranges = np.array([np.ptp(payoffs) or 1.0 for payoffs in game.payoffs])
    selection = Replicator(game, (1 / ranges).tolist(), leniency)
    selected = velocities(selection, track.layout, track.mean)
    warm = ReplicatorEntropy(game, ranges.tolist(), 1.0, leniency)
    explored = velocities(warm, track.layout, track.mean) - selected
    gains, rates = _regress(track, [selected, explored])
    guesses = [np.concatenate([gains - np.log(ranges), rates])]
    guesses += [np.append(-np.log(share * ranges), np.zeros(game.players)) for share in FIRST_TEMPERATURES]
    each = np.eye(game.players)
    return Unknowns(selection, np.hstack([0 * each, each]), np.hstack([-each, each]), guesses)


def flow_at_temperature(
    game: Game, temperature: float | Sequence[float], leniency: int | Sequence[int]
) -> Flow:
    """The flow with entropy or, at temperature 0, the plain replicator. It has no rate yet."""
    given = per_player("temperature", temperature, game.players)
    temperatures = [number_in("temperature", value, "[0, inf)") for value in given]
    if all(temperatures):
        return ReplicatorEntropy(game, temperatures, leniency=leniency)
    if any(temperatures):
        raise ValueError(f"temperature must be 0 for all players or for none, not {temperature}")
    return Replicator(game, leniency=leniency)


def _regress(track: Track, causes: Sequence[Floats]) -> Floats:
    """The logs, (cause, player), of the multiples of these velocities that add up to the recorded moves."""
    durations, terms = np.diff(track.elapsed)[:, None], np.stack(causes, axis=-1)
    weights = track.together[:, 1:, None] / np.sqrt(durations)
    terms = (terms[:, 1:] + terms[:, :-1]) / 2 * (durations * weights)[..., None]
    moves = np.diff(track.mean, axis=1) * weights
    multiples = [
        np.linalg.lstsq(terms[:, :, actions].reshape(-1, len(causes)), moves[..., actions].ravel())[0]
        for actions in track.layout.slices
    ]
    sizes = abs(np.transpose(multiples))
    return np.log(np.maximum(sizes / (sizes.max() or 1.0), SLOWEST_GUESS))
