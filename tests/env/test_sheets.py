"""Payoff tables from spreadsheets. Lines are parted by " / " here."""

import random

import pytest

from faq_env import Game, load_game
from faq_env.formats import sheet

CELLS = [[(3, 3), (0, 5)], [(5, 0), (1, 1)]]


def parse(text):
    return sheet.parse(text.replace(" / ", "\n"), "sheet")


@pytest.mark.parametrize(
    "text",
    [
        ',C,D / C,"3,3","0,5" / D,"5,0","1,1"',
        ";C;D / C;3,3;0,5 / D;5,0;1,1",
        ",C,D / C,3;3,0;5 / D,5;0,1;1",
        "A\\B\tC\tD / C\t(3, 3)\t(0, 5) / D\t(5, 0)\t(1, 1)",
        ";C;D / C;3,0 3,0;0 10/2 / D;5,0, 0,0;1 1",
        "My game; a dilemma,,, / ,,, / ,,Bob, / ,,C,D / Ann,C,3 3,0 5 / ,D,5 0,1 1 / ,,,",
        "Symmetric,C,D / C,3,0 / D,5,1",
        "symmetric / ;C;D / C;3,0;0 / D;5;1",
    ],
)
def test_each_form_gives_the_dilemma(tmp_path, text):
    (tmp_path / "sheet.csv").write_text(text.replace(" / ", "\n"))
    assert load_game(tmp_path / "sheet.csv") == Game.from_cells(CELLS, "sheet", [["C", "D"]] * 2)


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ('"3,3","0,5" / "5,0","1,1"', [["action 0", "action 1"]] * 2),
        ("C,D / 3 3,0 5 / 5 0,1 1", [["action 0", "action 1"], ["C", "D"]]),
        ("symmetric / C,3,0 / D,5,1", [["C", "D"], ["action 0", "action 1"]]),
        ("price,2,1 / 2,3 3,0 5 / 1,5 0,1 1", [["2", "1"]] * 2),
        ("symmetric,2,1 / 2,3,0 / 1,5,1", [["2", "1"]] * 2),
    ],
)
def test_labels_are_optional_and_may_be_numbers(text, actions):
    assert parse(text) == Game.from_cells(CELLS, "sheet", actions)


def test_a_player_may_have_one_action():
    assert parse(",L / U,1 2 / D,3 4").actions == (("U", "D"), ("L",))
    assert parse(",L,R / U,1 2,3 4").actions == (("U",), ("L", "R"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2,-1 / -1,1", "Write zero-sum, symmetric or shared on a line above"),
        ("", "found none"),
        ("shared / zero-sum / 1,2 / 3,4", "one kind of game"),
        ('symmetric / "3,3","0,5" / "5,0","1,1"', "each cell may be two payoffs"),
        (",C,D / C,3,3,0,5 / D,5,0,1,1", "Both payoffs go into one cell"),
        (",C,D / C,3 3,0 5 / D,5 0", "line 3: expected two payoffs.* found ''"),
        ("3 3,0 5 / 5 0,1 x", "line 2: expected two payoffs.* found '1 x'"),
        ("shared / 2o,1 / 3,4", "line 2: expected a payoff.* found '2o'"),
        ("shared / 1,000;2 / 3;4", "found '1,000'"),
        ("shared / 1.200;2 / 3;4", "1.200 may be thousands"),
        ("shared,a,b / a,1,2 / b,3,4 / Total,4,6", "totals"),
        ("shared / 1,2,3 / 4 / 5,6,7", "line 3: expected a payoff"),
        ("shared / " + "1," * 20_000, "1 to 10,000 actions"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_wrong_or_ambiguous_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text)


def test_a_damaged_sheet_gives_a_game_or_one_of_our_own_errors():
    generator, text, errors = random.Random(0), ',C,D\nC,"3,3","0,5"\nD,"5,0","1,1"', []
    for _ in range(2000):
        start = generator.randrange(len(text))
        try:
            parse(text[:start] + generator.choice(',;"\n( /x1') + text[start + generator.randint(0, 20) :])
        except ValueError as error:
            errors.append(str(error))
    assert 0 < len(errors) < 2000
    assert [error for error in errors if not error.startswith(("line ", "expected ", "a "))] == []
