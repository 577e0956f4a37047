"""Matrix games, and environments that play them. Importing the package registers the environments."""

from faq_env.envs.aec import MatrixGameAECEnv, env
from faq_env.envs.parallel import MatrixGameEnv, parallel_env
from faq_env.envs.registration import register_environments
from faq_env.envs.single import MatrixGameGymEnv
from faq_env.envs.vector import MatrixGameVectorEnv
from faq_env.formats.loading import load_game, load_stateless_game, repeated, save_game
from faq_env.games.any_game import AnyGame, Benchmarks
from faq_env.games.catalogue import CATALOGUE
from faq_env.games.conversion import from_nashpy, from_open_spiel, from_quantecon
from faq_env.games.families.logit import logit_bertrand
from faq_env.games.families.markets import bertrand, cournot, first_price_auction, second_price_auction
from faq_env.games.families.tables import (
    n_player_stag_hunt,
    penalty,
    public_goods,
    pure_coordination,
    random_game,
    rock_paper_scissors,
)
from faq_env.games.families.worlds import ecological_public_good
from faq_env.games.game import Game
from faq_env.games.repeated import RepeatedGame
from faq_env.games.stochastic import StochasticGame
from faq_env.games.strategies import STRATEGIES, strategy

__all__ = [
    "CATALOGUE",
    "STRATEGIES",
    "AnyGame",
    "Benchmarks",
    "Game",
    "MatrixGameAECEnv",
    "MatrixGameEnv",
    "MatrixGameGymEnv",
    "MatrixGameVectorEnv",
    "RepeatedGame",
    "StochasticGame",
    "bertrand",
    "cournot",
    "ecological_public_good",
    "env",
    "first_price_auction",
    "from_nashpy",
    "from_open_spiel",
    "from_quantecon",
    "load_game",
    "load_stateless_game",
    "logit_bertrand",
    "n_player_stag_hunt",
    "parallel_env",
    "penalty",
    "public_goods",
    "pure_coordination",
    "random_game",
    "repeated",
    "rock_paper_scissors",
    "save_game",
    "second_price_auction",
    "strategy",
]

register_environments()
