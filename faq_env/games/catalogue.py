"""The games that have names. docs/games.md gives their sources."""

from collections.abc import Callable

from faq_env.games.any_game import AnyGame
from faq_env.games.families import logit, markets, tables, worlds
from faq_env.games.families.tables import HANDS, symmetric_game, team_game
from faq_env.games.game import Game

_GAMES_AND_SUMMARIES: tuple[tuple[AnyGame, str], ...] = (
    (
        symmetric_game([[3, 0], [5, 1]], "prisoners_dilemma", ("cooperate", "defect")),
        "defecting is dominant, and worse for both",
    ),
    (
        Game.from_cells(
            [[(2, 1), (0, 0)], [(0, 0), (1, 2)]], "battle_of_the_sexes", [("opera", "football")] * 2
        ),
        "both want to meet, each in another place",
    ),
    (
        Game.from_cells(
            [[(1, -1), (-1, 1)], [(-1, 1), (1, -1)]], "matching_pennies", [("heads", "tails")] * 2
        ),
        "zero-sum, with one mixed equilibrium",
    ),
    (
        symmetric_game([[4, 0], [3, 3]], "stag_hunt", ("stag", "hare")),
        "one equilibrium pays more, one is safer",
    ),
    (
        symmetric_game([[12, 0], [11, 10]], "subsidy_game", ("switch", "stay")),
        "the best equilibrium is by far the riskier",
    ),
    (
        symmetric_game([[3, 1], [4, 0]], "chicken", ("swerve", "dare")),
        "each does best to do the opposite",
    ),
    (tables.pure_coordination(), "two equally good ways to agree"),
    (tables.rock_paper_scissors(), "zero-sum, with a cycle of best replies"),
    (
        symmetric_game(
            [[0, -0.25, 0.5], [0.25, 0, -0.05], [-0.5, 0.05, 0]], "biased_rock_paper_scissors", HANDS
        ),
        "the equilibrium is (1, 10, 5) / 16",
    ),
    (symmetric_game([[0, 0, 1], [1, 0, 0], [0, 1, 0]], "shapley", HANDS), "fictitious play cycles for ever"),
    (
        team_game(tables.CLIMBING, "climbing", ("a", "b", "c")),
        "penalties surround the best joint action",
    ),
    (tables.penalty(), "two best joint actions, costly to mix up"),
    (tables.n_player_stag_hunt(), "the stag needs every hunter"),
    (tables.public_goods(), "keeping is dominant, and worse for all"),
    (logit.logit_bertrand(), "two firms set prices, and gain by keeping them high"),
    (worlds.ecological_public_good(), "with states: defectors can ruin the world"),
    (worlds.stochastic_climbing(), "with hidden states: one joint action pays 14 or 0"),
)

CATALOGUE = {game.name: game for game, _ in _GAMES_AND_SUMMARIES}
SUMMARIES = {game.name: summary for game, summary in _GAMES_AND_SUMMARIES}

# The functions that a game file may name.
_FAMILIES: tuple[Callable[..., AnyGame], ...] = (
    tables.rock_paper_scissors,
    tables.pure_coordination,
    tables.penalty,
    tables.n_player_stag_hunt,
    tables.public_goods,
    tables.random_game,
    logit.logit_bertrand,
    markets.bertrand,
    markets.cournot,
    markets.first_price_auction,
    markets.second_price_auction,
    worlds.ecological_public_good,
)
FAMILIES = {family.__name__: family for family in _FAMILIES}
