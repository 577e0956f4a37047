"""PettingZoo's and Gymnasium's own tests. The project's pytest settings turn every warning into an error."""

from contextlib import nullcontext
from functools import partial
from types import SimpleNamespace

import gymnasium
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as conformance

import faq_env
from faq_agents import FAQAgent
from faq_env.envs.registration import environment_id
from tests.support import game_of_shape

STATES = [faq_env.repeated("prisoners_dilemma"), faq_env.repeated("public_goods", 0)]


@pytest.fixture(
    params=[*faq_env.CATALOGUE.values(), game_of_shape((2, 3)), *STATES], ids=lambda game: game.name
)
def game(request):
    return request.param


@pytest.fixture(
    params=[{}, {"one_shot": True, "full_feedback": True, "one_hot": True}], ids=["repeated", "one shot"]
)
def options(request):
    return request.param


@pytest.mark.parametrize("name", faq_env.CATALOGUE)
def test_every_registry_makes_each_catalogue_game_by_both_ids(name):
    for env_id, arguments in ((environment_id(name), {}), ("faq/MatrixGame-v0", {"game": name})):
        made = [
            pettingzoo.make("parallel", env_id, max_cycles=7, **arguments),
            pettingzoo.make("aec", env_id, max_cycles=7, **arguments),
            gymnasium.make(env_id, max_cycles=7, **arguments).unwrapped,
            gymnasium.make_vec(env_id, 2, max_cycles=7, **arguments),
        ]
        assert [(env.game.name, env.max_cycles) for env in made] == [(name, 7)] * 4


def test_gymnasium_api(game, options):
    check_env(gymnasium.make("faq/MatrixGame-v0", game=game, player=1, **options).unwrapped)


def test_gymnasium_api_with_an_opponent_that_learns():
    opponent = FAQAgent(gymnasium.spaces.Discrete(2))
    check_env(gymnasium.make("faq/MatrixGame-v0", opponents=[opponent]).unwrapped)


def test_parallel_api(game, options):
    conformance.parallel_api_test(faq_env.parallel_env(game, **options), num_cycles=200)


def test_aec_api(game, options):
    # api_test remarks on unequal action counts whatever the environment does. Any other warning fails.
    unequal = len(set(game.shape)) > 1
    with pytest.warns(UserWarning, match="different action space sizes") if unequal else nullcontext():
        conformance.api_test(faq_env.env(game, **options), num_cycles=200)


def test_seeds(game):
    conformance.seed_test(partial(faq_env.env, game))
    conformance.parallel_seed_test(partial(faq_env.parallel_env, game))


def test_state(game):
    conformance.state_test(faq_env.env(game), faq_env.parallel_env(game))


def test_render(game):
    conformance.render_test(partial(faq_env.env, game))


def test_max_cycles(game):
    conformance.max_cycles_test(
        SimpleNamespace(env=partial(faq_env.env, game), parallel_env=partial(faq_env.parallel_env, game))
    )
