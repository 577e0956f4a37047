"""Markets and auctions: games whose actions are prices, quantities or bids on a grid.

Their benchmarks are those of the textbook model, in which any number may be chosen.
"""

from collections.abc import Callable, Sequence

import numpy as np

from faq_env.games.any_game import Benchmarks
from faq_env.games.game import Game, check_players, check_size
from faq_env.support.arrays import Floats
from faq_env.support.checks import number_in, per_player, whole_number

# One number for all the players, or one each.
Numbers = float | Sequence[float]


def bertrand(firms: int = 2, prices: int = 11, cost: Numbers = 0.0, intercept: float = 1.0) -> Game:
    """The cheapest firms share the demand, `intercept` − price. Prices run from the lowest cost to it."""
    firms, prices = market_shape("firms", firms, "prices", prices)
    costs, intercept = _costs_and_intercept(cost, intercept, firms)

    def profits(offers: Floats) -> Floats:
        return _shared_by_highest(-offers) * (offers - costs) * (intercept - offers)

    lowest, second = np.sort(costs)[:2]
    efficient, monopoly_price = costs == lowest, (lowest + intercept) / 2
    nash = np.where(efficient, min(second, monopoly_price), costs)
    monopoly = np.where(efficient, monopoly_price, intercept)
    # In equilibrium the efficient firm undercuts the next by as little as it likes.
    nash_profits = profits(np.where(efficient, nash, intercept))
    benchmarks = Benchmarks(nash, nash_profits, monopoly, profits(monopoly))
    return market("bertrand", _same_grids(lowest, intercept, prices, firms), profits, benchmarks)


def cournot(firms: int = 2, quantities: int = 13, cost: Numbers = 0.0, intercept: float = 1.0) -> Game:
    """All is sold at the price `intercept` − total, or 0. Quantities run from 0 to a monopolist's."""
    firms, quantities = market_shape("firms", firms, "quantities", quantities)
    costs, intercept = _costs_and_intercept(cost, intercept, firms)

    def profits(offers: Floats) -> Floats:
        return offers * (np.maximum(intercept - offers.sum(axis=-1, keepdims=True), 0) - costs)

    # Firms enter, the cheapest first, for as long as that lowers the price.
    price = np.min((intercept + np.sort(costs).cumsum()) / np.arange(2, firms + 2))
    nash, most = np.maximum(price - costs, 0), (intercept - costs.min()) / 2
    monopoly = most * _shared_by_highest(-costs)
    benchmarks = Benchmarks(nash, profits(nash), monopoly, profits(monopoly))
    return market("cournot", _same_grids(0, most, quantities, firms), profits, benchmarks)


def first_price_auction(bidders: int = 2, bids: int = 11, value: Numbers = 1.0) -> Game:
    """The highest bidder wins and pays its bid. Bids run from 0 to the highest `value`."""
    return _auction("first_price_auction", 1, bidders, bids, value)


def second_price_auction(bidders: int = 2, bids: int = 11, value: Numbers = 1.0) -> Game:
    """The highest bidder wins and pays the second highest bid. Bids run from 0 to the highest `value`."""
    return _auction("second_price_auction", 2, bidders, bids, value)


def market(name: str, grids: Floats, profits: Callable[[Floats], Floats], benchmarks: Benchmarks) -> Game:
    """The game in which player p chooses from `grids[p]`. `profits` maps (…, player) to (…, player)."""
    offers = np.stack(np.meshgrid(*grids, indexing="ij", copy=False), axis=-1)
    # Adding 0 turns −0 into 0.
    payoffs = np.moveaxis(profits(offers), -1, 0) + 0.0
    return Game(payoffs, name, [_labels(grid.tolist()) for grid in grids], list(grids), benchmarks)


def market_shape(players_name: str, players: int, actions_name: str, actions: int) -> tuple[int, int]:
    players, actions = (
        whole_number(players_name, players, least=2),
        whole_number(actions_name, actions, least=2),
    )
    check_players(players)
    check_size((actions,) * players)
    return players, actions


def number_each(name: str, value: Numbers, players: int, interval: str = "(-inf, inf)") -> Floats:
    return np.array([number_in(name, entry, interval) for entry in per_player(name, value, players)])


def _auction(name: str, rank_paid: int, bidders: int, bids: int, value: Numbers) -> Game:
    bidders, bids = market_shape("bidders", bidders, "bids", bids)
    values = number_each("value", value, bidders, "(0, inf)")

    def profits(offers: Floats) -> Floats:
        return _shared_by_highest(offers) * (values - np.sort(offers)[..., -rank_paid, None])

    # In either auction the keenest bidder pays the second highest value, and in a ring it pays nothing.
    second, keenest = np.sort(values)[-2], _shared_by_highest(values)
    nash = np.minimum(values, second) if rank_paid == 1 else values
    benchmarks = Benchmarks(nash, keenest * (values.max() - second), np.zeros(bidders), keenest * values)
    return market(name, _same_grids(0, values.max(), bids, bidders), profits, benchmarks)


def _costs_and_intercept(cost: Numbers, intercept: float, firms: int) -> tuple[Floats, float]:
    intercept = number_in("intercept", intercept, "(0, inf)")
    return number_each("cost", cost, firms, f"[0, {intercept})"), intercept


def _shared_by_highest(offers: Floats) -> Floats:
    highest = offers == offers.max(axis=-1, keepdims=True)
    return highest / highest.sum(axis=-1, keepdims=True)


def _same_grids(low: float, high: float, count: int, players: int) -> Floats:
    # Dividing last gives 0.3, where linspace gives 0.30000000000000004.
    return np.tile(low + (high - low) * np.arange(count) / (count - 1), (players, 1))


def _labels(values: list[float]) -> list[str]:
    """With four digits, or as many more as tell them apart."""
    for digits in range(4, 18):
        labels = [f"{value:.{digits}g}" for value in values]
        if len(set(labels)) == len(labels):
            break
    return labels
