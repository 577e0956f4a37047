import copy
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given

from faq_env import Game, load_game
from faq_env.games.game import check_size
from tests.support import games


@pytest.mark.parametrize(
    ("name", "row", "column"),
    [
        ("prisoners_dilemma", [[3, 0], [5, 1]], [[3, 5], [0, 1]]),
        ("battle_of_the_sexes", [[2, 0], [0, 1]], [[1, 0], [0, 2]]),
        ("matching_pennies", [[1, -1], [-1, 1]], [[-1, 1], [1, -1]]),
        ("stag_hunt", [[4, 0], [3, 3]], [[4, 3], [0, 3]]),
    ],
)
def test_named_games_have_the_textbook_payoffs(name, row, column):
    assert load_game(name).payoffs.tolist() == [row, column]


def test_cells_list_each_players_payoff():
    game = Game.from_cells([[(1, 2), (3, 4), (5, 6)], [(7, 8), (9, 10), (11, Fraction(1, 2))]])
    assert game.shape == (2, 3)
    assert game.payoffs.tolist() == [[[1, 3, 5], [7, 9, 11]], [[2, 4, 6], [8, 10, 0.5]]]


@given(games)
def test_the_three_constructors_agree(game):
    assert Game.from_matrices(*game.payoffs) == game
    assert Game.from_cells(np.stack(list(game.payoffs), axis=-1)) == game
    assert Game(game.payoffs + 1) != game


@pytest.mark.parametrize(
    "clone", [lambda game: game, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))]
)
def test_a_game_and_its_copies_are_immutable(clone):
    payoffs = np.zeros((2, 2, 2))
    game = clone(Game(payoffs))
    payoffs += 1
    assert not game.payoffs.any()
    assert hash(game) == hash(Game(np.zeros((2, 2, 2))))
    with pytest.raises(ValueError, match="read-only"):
        game.payoffs[0, 0, 0] = 1
    with pytest.raises(AttributeError):
        game.name = "other"


def test_three_players_print_a_row_per_choice_of_the_first_two():
    game = Game(np.arange(12).reshape(3, 2, 1, 2), "trio", [["a", "b"], ["c"], ["d", "\x1b[31m"]])
    assert str(game).splitlines() == [
        "trio",
        "       d          \\x1b[31m",
        "a, c   0, 4, 8    1, 5, 9",
        "b, c   2, 6, 10   3, 7, 11",
    ]


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: Game([[[1, 2], [3, np.nan]]] * 2), ValueError, r"payoffs\[0, 1, 1\] is nan"),
        (lambda: Game([[1, np.inf]]), ValueError, "must be finite"),
        (lambda: Game([[1, 10**400]]), ValueError, "too large"),
        (lambda: Game([["1", "2"]]), TypeError, "real numbers"),
        (lambda: Game([[1j, 2]]), TypeError, "real numbers"),
        (lambda: Game([[1, 2], [3, 4]]), ValueError, r"not \(2, 2\)"),
        (lambda: Game(np.zeros((2, 2, 0))), ValueError, "player 1 has 0"),
        (lambda: Game.from_cells([[(1, 1), (2, 2)], [(3, 3)]]), ValueError, "cells is ragged"),
        (lambda: Game.from_cells(np.zeros((2, 2, 3))), ValueError, "one payoff per player"),
        (lambda: Game.from_matrices([[1, 2], [3]], np.eye(2)), ValueError, r"matrices\[0\] is ragged"),
        (lambda: Game.from_matrices(np.eye(2), np.eye(3)), ValueError, r"\(2, 2\), \(3, 3\)"),
        (lambda: Game.from_matrices(np.eye(2)), ValueError, "one table per player"),
        (lambda: Game(np.zeros((2, 2, 2)), actions=["up", "no"]), TypeError, "list of labels per player"),
        (lambda: Game(np.zeros((2, 2, 2)), actions=[["a"], ["b", "c"]]), ValueError, r"lengths \[2, 2\]"),
        (lambda: load_game("stag_hnt"), ValueError, "Did you mean 'stag_hunt'"),
        (lambda: load_game([[1, 2]]), TypeError, "from_matrices"),
        (lambda: check_size([2] * 25), ValueError, "1 to 24 players, not 25"),
        (lambda: check_size([10_000] * 3), ValueError, "at most 50,000,000 payoffs"),
    ],
)
def test_bad_games_are_refused_with_their_cause(build, error, message):
    with pytest.raises(error, match=message):
        build()
