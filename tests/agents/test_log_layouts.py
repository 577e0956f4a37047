"""Logs of policies in the layouts that people write."""

import io

import numpy as np
import pandas as pd
import pytest

from faq_agents.policy_csv import read_policies
from faq_agents.tables.frames import from_frame
from faq_env import Game

POLICIES = [[0.8, 0.2], [0.6, 0.4]]


@pytest.fixture
def read(tmp_path):
    """Each player's policy in a log of one step, whose lines are parted by " / "."""

    def read(text, game="prisoners_dilemma", **options):
        (tmp_path / "log.csv").write_text(text.replace(" / ", "\n"))
        recording = read_policies(tmp_path / "log.csv", game, **options)
        same = from_frame(pd.read_csv(tmp_path / "log.csv"), game, **options)
        assert all(map(np.allclose, recording.policies, same.policies))
        return [policy.ravel().round(12).tolist() for policy in recording.policies]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "episode,agent,action,prob,reward / 0,0,0,.8,3 / 0,0,1,.2,3 / 0,1,0,.6, / 0,1,1,.4,",
        "step,episode,player,action,p / 0,7,1,1,.8 / 0,7,1,2,.2 / 0,7,2,1,.6 / 0,7,2,2,.4",
        "step,player,action,probability / 0,alice,C,.8 / 0,alice,D,.2 / 0,bob,C,.6 / 0,bob,D,.4",
        "step,player,action,probability / 0,column,0,.6 / 0,row,0,.8",
        "step,player,action,probability / 0,Player 2,cooperate,.6 / 0,Player 1,defect,.2",
        "step,player,0,1 / 0,0,.8,.2 / 0,1,.6,.4",
        "step,player,action,p / 0,ann,0,.8 / 0,ANN,1,.2 / 0,bob,0,.6",
        "step,player,p1,p2 / 0,agent_0,.8,.2 / 0,agent_1,.6,.4",
        "step,player,C,D / 0,0,.8,.2 / 0,1,.6,.4",
        "step,player,action,P(cooperate),reward,q_defect / 0,0,1,.8,.2,.1 / 0,1,0,.6,.4,.1",
        "step,player,prob_0,reward_1 / 0,0,.8,.1 / 0,1,.6,.1",
        "Step,player_0/0,player_0/1,player_1/0,player_1/1,_runtime / 0,.8,.2,.6,.4,1 / 5,,,,,2",
        "round,p2_cooperate,p2_defect,p1_defect,p1_cooperate,p1_reward / 0,.6,.4,.2,.8,1",
        "t,alice_cooperate,bob_cooperate,reward_0,reward_1,q_0 / 0,.8,.6,0,1,1",
        "t,p_defect_agent0,p_defect_agent1 / 0,.2,.4",
        "t,p0a0,p1a0,action_0,action_1 / 0,.8,.6,1,0",
    ],
)
def test_each_layout_gives_the_same_policies(read, text):
    assert read(text) == POLICIES


@pytest.mark.parametrize(
    ("text", "message", "options"),
    [
        (
            "episode,round,player,0 / 0,1,0,.8 / 0,1,1,.6",
            "could be 'episode' or 'round'. The columns are 'episode', 'round', 'player', '0'.*step=NAME",
            {"columns": {"step": "round"}},
        ),
        ("clock,player,0 / 0,0,.8 / 0,1,.6", "no column gives the step", {"columns": {"step": "Clock"}}),
        ("step,player,0 / 0,bob,.6 / 0,ann,.8", "--players bob,ann", {"players": ["ann", "bob"]}),
        ("step,zoe_0,adam_0 / 0,.8,.6", "--players zoe,adam", {"players": ["zoe", "adam"]}),
        ("step,player,0 / 0,7,.8 / 0,3,.6", "--players 7,3", {"players": [7, 3]}),
        ("step,player,prob / 0,0,.2 / 0,1,.4", "--column cooperate=NAME", {"columns": {"defect": "prob"}}),
        ("step,player,p1 / 0,0,.2 / 0,1,.4", "ambiguous", {"columns": {"defect": "p1"}}),
        ("step,player,action,p / 0,0,1,.8 / 0,1,1,.6", "ambiguous", {"columns": {"cooperate": 1}}),
        (
            "step,p1,p2 / 0,.8,.6",
            "--column player_0/cooperate=NAME",
            {"columns": {"player_0/cooperate": "p1", "player_1/cooperate": "p2"}},
        ),
        ("step,player,seed,0 / 0,0,1,.8 / 0,1,2,.6", "no row gives .* run 2", {"columns": {"run": ""}}),
    ],
)
def test_what_is_ambiguous_is_refused_until_an_option_settles_it(read, text, message, options):
    with pytest.raises(ValueError, match=message):
        read(text)
    assert read(text, **options) == POLICIES


@pytest.mark.parametrize(
    ("text", "game", "message"),
    [
        ("step,player,0,1 / 0,0,.8,.2 / 0,1,.6,.4", "shapley", "no row gives .*scissors"),
        ("step,player,0,1,2 / 0,0,.8,.2,0 / 0,1,.6,.4,0", "chicken", "the action must be one of"),
        ("step,player,0,1 / 0,0,.8,.3 / 1,0,.1,.4", "shapley", "must sum to 1, but sum to 1.1"),
        ("step,player,rock,paper / 0,0,.5,.3", "shapley", "no row gives .* player 1"),
        ("step,player,r / 0,0,.5 / 0,1,.5", "shapley", "the action must be one of"),
        ("step,player,reward / 0,0,.5 / 0,1,.5", "chicken", "no column gives the action"),
        ("step,reward_0,q_0 / 0,.5,.5", "chicken", "no column gives the player"),
    ],
)
def test_a_log_of_something_else_is_refused(read, text, game, message):
    with pytest.raises(ValueError, match=message):
        read(text, game)


def test_players_may_have_different_actions(read):
    game = Game(np.zeros((2, 2, 3)), actions=[["in", "stay out"], ["a", "b", "c"]])
    expected = [[0.8, 0.2], [0.1, 0.2, 0.7]]
    assert read("step,player,in,stay_out,a,b,c / 0,0,.8,.2,,, / 0,1,,,.1,.2,.7", game) == expected
    assert read("step,p1_stay_out,p2_a,p2_c / 0,.2,.1,.7", game) == expected


def test_a_pivoted_frame_reads_as_it_is():
    frame = pd.DataFrame({"step": 0, "player": [0, 0, 1, 1], "action": [0, 1] * 2, "p": np.ravel(POLICIES)})
    pivoted = frame.pivot(index="step", columns=["player", "action"], values="p")
    assert [policy.ravel().tolist() for policy in from_frame(pivoted, "chicken").policies] == POLICIES


def test_a_seed_column_names_the_runs(read):
    text = "step,seed,p0_0,p1_0 / 0,10,.3,.5 / 0,9,.8,.6"
    assert read(text) == [[0.8, 0.2, 0.3, 0.7], [0.6, 0.4, 0.5, 0.5]]


@pytest.mark.parametrize("actions", [2, 3, 10])
def test_float16_is_read_as_it_is_and_as_pandas_prints_it(actions):
    exact = np.random.default_rng(0).dirichlet(np.ones(actions), 200)
    frame = pd.DataFrame(exact.astype(np.float16)).assign(step=range(200), player=0)
    for table in (frame, pd.read_csv(io.StringIO(frame.to_csv(index=False)))):
        (policies,) = from_frame(table, Game([np.zeros(actions)])).policies
        assert np.allclose(policies[0, 0], exact, rtol=0, atol=1e-3)


@pytest.mark.parametrize("options", [{"players": "ab"}, {"players": ["a"]}, {"columns": ["step"]}])
def test_a_bad_option_is_named(read, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must"):
        read("step,p0_0,p1_0 / 0,.8,.6", **options)
