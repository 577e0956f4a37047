import itertools
import random
import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import faq_env
from faq_env import Game, load_game, save_game
from faq_env.formats import loading, nfg
from faq_env.support.files import MAX_TEXT_BYTES

ROW = np.array([[1, 5, 9], [3, 7, 11]])
LABELS = [["café", 'say "no"'], [r"$\alpha$", "{ , }", "=1+1"]]
EXPECTED = Game([ROW, ROW + 1], "entrée", LABELS)

HEADER = 'NFG 1 R "entrée" { "Ann" "Bob" }\n'
STRATEGIES = r"""{ { "café" "say \"no\"" } { "$\alpha$" "{ , }" "=1+1" } }""" + "\n"
OUTCOMES = '{ { "f" 11, 12 } { "" 1 2 } { "" 3,4 } { "" 5, 6 }\n{ "" 7, 8 } { "" 9, 10 } }\n2 3 4 5 6 1\n'
NAMES = """name = "entrée"\nactions = [["café", 'say "no"'], ['$\\alpha$', "{ , }", "=1+1"]]\n"""
SAMPLES = {
    "payoffs.nfg": HEADER + STRATEGIES + "1 2.0 6/2 4e0 +5 6.\n7 8 9 1e+1 11 12\n",
    "outcomes.nfg": HEADER + STRATEGIES + '"A comment\nof { two } lines"\n' + OUTCOMES,
    "cells.toml": NAMES + "cells = [[[1, 2], [5, 6], [9, 10]], [[3, 4], [7, 8], [11, 12.0]]]  # a comment\n",
    "matrices.toml": NAMES + "matrices = [\n[[1, 5, 9], [3, 7, 11]],\n[[2, 6, 10], [4, 8, 12]],\n]\n",
}
SMALL = 'NFG 1 R "" { "a" "b" } { 1 2 }\n'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("games")


def read(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_game(path)


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", " \t\n\n").rstrip(),
        lambda text: re.sub(r"^(NFG 1 R|\w+ =)", lambda match: match[0].swapcase(), text, flags=re.M),
    ],
    ids=["clean", "byte-order mark", "CRLF", "spaces", "letter case"],
)
def test_every_form_gives_the_same_game_however_it_is_saved(folder, name, save):
    assert read(folder / name.upper(), save(SAMPLES[name])) == EXPECTED


def test_the_first_players_strategy_changes_fastest():
    game = nfg.parse('NFG 1 D "" { "" "" "" } { 2 3 2 } ' + " ".join(map(str, range(36))), "")
    for cell, (third, second, first) in enumerate(itertools.product(range(2), range(3), range(2))):
        assert game.payoffs[:, first, second, third].tolist() == [3 * cell, 3 * cell + 1, 3 * cell + 2]


def test_outcome_zero_pays_nothing_and_a_rational_is_rounded_once():
    game = nfg.parse(SMALL + f'{{ {{ "" -1/3, {10**400}/{4 * 10**400} }} }} 0 1', "")
    assert game.payoffs.tolist() == [[[0, -1 / 3]], [[0, 0.25]]]


def test_a_toml_game_needs_only_payoffs_and_plays_by_its_path(folder):
    assert read(folder / "tiny.toml", "matrices = [[[1, 2]], [[3, 4]]]") == Game([[[1, 2]], [[3, 4]]], "tiny")
    assert faq_env.parallel_env(str(folder / "tiny.toml")).action_space("player_1").n == 2


def test_toml_takes_fractions_in_quotes(folder):
    game = read(folder / "thirds.toml", """cells = [[["2/3", '-1 / 3']]]""")
    assert game.payoffs.ravel().tolist() == [2 / 3, -1 / 3]


@pytest.mark.parametrize(
    ("kind", "column"),
    [("zero_sum", [[-1, -2], [-3, -4]]), ("symmetric", [[1, 3], [2, 4]]), ("shared", [[1, 2], [3, 4]])],
)
def test_one_table_and_its_kind_give_both_players_payoffs(folder, kind, column):
    expected = Game([[[1, 2], [3, 4]], column], "one")
    assert read(folder / "one.toml", f"{kind} = [[1, 2], [3, 4]]") == expected
    assert read(folder / "one.csv", f"{kind}\n1,2\n3,4") == expected


@pytest.mark.parametrize(
    ("text", "payoffs"),
    [
        ("cells = [[(3,3),(0,5)],[(5,0),(1,1)]]", [3, 0, 5, 1, 3, 5, 0, 1]),
        ("cells = [[1,-1],[-1,1]]", [1, -1, -1, 1, -1, 1, 1, -1]),
        ("matrices = [['1/2'], [2]]", [0.5, 2, -0.5, -2]),
        ("name = 'a (1/2)'\ncells = [[[-1/4, 1/2]]]", [-0.25, 0.5]),
    ],
)
def test_a_common_slip_is_answered_with_a_line_that_works(folder, text, payoffs):
    with pytest.raises(ValueError, match=r"square brackets|game's kind") as error:
        read(folder / "slip.toml", text)
    line = str(error.value).rpartition(": ")[2]
    assert read(folder / "slip.toml", line).payoffs.ravel().tolist() == payoffs


@st.composite
def any_games(draw):
    shape = draw(st.lists(st.integers(1, 3), min_size=1, max_size=3))
    text = st.text(st.characters(codec="utf-8") | st.sampled_from('\\"{}, \r\n\x7f'), max_size=6)
    labels = st.tuples(*(st.lists(text, min_size=count, max_size=count) for count in shape))
    floats = st.floats(allow_nan=False, allow_infinity=False)
    return Game(
        draw(arrays(float, (len(shape), *shape), elements=floats)), draw(text), draw(st.none() | labels)
    )


def assert_survives(game, path):
    save_game(game, path)
    assert load_game(path) == game
    assert load_game(path).payoffs.tobytes() == game.payoffs.tobytes()


@pytest.mark.parametrize("suffix", loading.WRITTEN_FORMATS)
@given(any_games())
def test_any_game_survives_a_write_and_a_read(folder, suffix, game):
    assert_survives(game, folder / f"any{suffix}")


@pytest.mark.parametrize("suffix", loading.WRITTEN_FORMATS)
def test_awkward_games_survive_too(folder, suffix):
    numbers = [-0.0, 5e-324, 1.7976931348623157e308, 1e20, 2.0**53 + 2, 0.1 + 0.2]
    labels = ["\\", '\\"', "\\\\a", "", "\r\n", "\ufeff\x7f\x00"]
    path = folder / f"awkward{suffix}"
    for game in (
        *(game for game in faq_env.CATALOGUE.values() if not (game.has_states or game.benchmarks)),
        Game(np.ones((24,) + (1,) * 24)),
        Game([numbers], "", [labels]),
    ):
        assert_survives(game, path)
    assert "+" not in path.read_text("utf-8")


def test_labels_that_gambit_refuses_are_written_tidied_and_an_edit_of_them_counts(folder):
    path = folder / "untidy.nfg"
    save_game(Game([[1, 2, 3]], actions=[[" a\t\u00a0b\n", "c\x01\\", " d"]]), path)
    assert '{ "a b" "c" "d" }' in path.read_text("utf-8")
    edited = read(path, path.read_text("utf-8").replace('"c"', '"e"'))
    assert edited.actions == ((" a\t\u00a0b\n", "e", " d"),)


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("nfg", "", "begin with NFG 1 R, found the end of the file"),
        ("nfg", 'EFG 2 R "a tree"', "begin with NFG 1 R, found 'EFG'"),
        ("nfg", SMALL + "1 2 3", r"expected 4 payoffs \(2 for each of 2 cells\), found 3"),
        ("nfg", SMALL + "1 2 3 4 5", "expected 4 payoffs .* found 5"),
        ("nfg", SMALL + '{ { "" 1, 2, 3 } } 1 1', "line 2: expected 2 payoffs in outcome 1, found 3"),
        ("nfg", SMALL + '{ { "" 1, 2 } } 1', "expected 2 outcome numbers .* found 1"),
        ("nfg", SMALL + '{ { "" 1, 2 } } 1 2', "from 0 to 1, found '2'"),
        ("nfg", SMALL + "1 2\n3 1/0", "line 3: expected a payoff such as .* found '1/0'"),
        ("nfg", SMALL + "1 2 3,5", "expected a payoff such as .* found ','"),
        ("nfg", SMALL + "1 2 3 nan", "found 'nan'"),
        ("nfg", SMALL + "1 2 3 1e999", "float64 can hold"),
        ("nfg", SMALL + f"1 2 3 {10**400}/1", "float64 can hold"),
        ("nfg", SMALL + '"comment 1 2 3 4', "line 2: a quotation mark is never closed"),
        ("nfg", "NFG 1 R “title”", "straight double quotes"),
        ("nfg", 'NFG 1 R "" { "a" "b" } { 2 }', "strategies for 2 players, found them for 1"),
        ("nfg", 'NFG 1 R "" { "a" "b" } { 1 { "x" } }', "all players by name, or of all by number"),
        ("nfg", 'NFG 1 R "" { "a" } { 0 }', "player 0 has 0"),
        ("nfg", SAMPLES["payoffs.nfg"].encode("cp1252"), "Save it as UTF-8"),
        ("toml", SAMPLES["cells.toml"].encode("utf-16"), "Save it as UTF-8"),
        ("toml", "cels = [[1]]", "unknown key 'cels'. Did you mean 'cells'"),
        ("toml", "cells = [[1]]\n[extra]", "unknown key 'extra'"),
        ("toml", "cells = [[1]]\nCells = [[2]]", "'cells' is given twice"),
        ("toml", "name = 'x'", "one of matrices, cells, zero_sum, symmetric, shared, found none"),
        ("toml", "cells = [[1]]\nmatrices = [[1]]", "found matrices and cells"),
        ("toml", "cells = [[[1, 2], [3]]]", r"expected 2 payoffs in cells\[0\]\[1\] .* found 1"),
        ("toml", "cells = [[[1, 2, 3], [4, 5]]]", r"expected 2 payoffs in cells\[0\]\[0\] .* found 3"),
        (
            "toml",
            "matrices = [[[1, 2], [3, 4]]]",
            r"expected 2 lists in matrices \(one for each player\), found 1",
        ),
        ("toml", NAMES + "cells = [[[1, 2]], [[3, 4]]]", r"expected 3 lists in cells\[0\] .* found 1"),
        ("toml", "cells = [[true]]", r"a number, .* in cells\[0\]\[0\], found True"),
        ("toml", "cells = [['1/0']]", "found '1/0'"),
        ("toml", "symmetric = [[1, 2]]", "a square table"),
        ("toml", "shared = [[1, 2], [3]]", r"expected 2 payoffs in shared\[1\]"),
        ("toml", "cells = [[inf]]", "must be finite"),
        ("toml", "cells = 3", "expected lists within a list in cells, found 3"),
        ("toml", "cells = [[1]]\nactions = ['a']", "a list of labels for each player"),
        ("toml", "cells = [[1]]\nname = 3", "name must be a string"),
        ("toml", "\ncells = [(1, 2)]", "line 2"),
    ],
    ids=lambda value: repr(value[-25:]),
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(folder, suffix, text, message):
    with pytest.raises(ValueError, match=f"cannot read '.*bad.{suffix}' as a game: .*{message}"):
        read(folder / f"bad.{suffix}", text)


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("nfg", 'NFG 1 R "" { "" "" "" } { 10000 10000 10000 } 1', "at most 50,000,000 payoffs"),
        ("nfg", 'NFG 1 R "" { "" "" } { 1000000 1000000 } 1', "1 to 10,000 actions"),
        ("nfg", 'NFG 1 R "" { "" "" } { 5000 5000 } 1', "expected 50000000 payoffs .* found 1"),
        ("nfg", 'NFG 1 R "" { "" "" } { 5000 5000 } { } 0', "expected 25000000 outcome numbers"),
        ("nfg", 'NFG 1 R "" {' + ' ""' * 100_000, "at most 24 players"),
        ("nfg", 'NFG 1 R "" { "" } { {' + ' ""' * 100_000, "at most 10,000 actions"),
        ("nfg", 'NFG 1 R "" { "" } ' + "{" * 100_000, "expected a text"),
        ("toml", "cells = " + "[" * 100_000, "nested more than 25 deep"),
        ("toml", "cells = " + "[" * 26 + "]" * 26, "nested more than 25 deep"),
        ("toml", "a." * 100_000 + "a = 1", "nested more than 25 deep"),
        ("toml", "name = {" + "'a' . " * 100_000 + "a = 1}", "nested more than 25 deep"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_past_a_limit_is_refused_before_much_is_allocated(folder, suffix, text, message):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            read(folder / f"large.{suffix}", text)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_a_file_that_is_too_large_is_neither_read_nor_written(tmp_path, monkeypatch):
    path = tmp_path / "game.nfg"
    with path.open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(ValueError, match="larger than the limit of 64,000,000 bytes"):
        load_game(path)
    save_game("chicken", path)
    monkeypatch.setattr(loading, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(ValueError, match="needs more than the 1,000 bytes"):
        save_game(faq_env.random_game((9, 9), seed=0), path)
    assert load_game(path) == load_game("chicken")


def test_a_path_needs_a_known_suffix_and_a_file(tmp_path):
    with pytest.raises(ValueError, match=r"must end in \.nfg or .*, not 'game.json'.*Game.from_matrices"):
        load_game("game.json")
    with pytest.raises(ValueError, match="must end in"):
        save_game("chicken", tmp_path / "game.csv")
    with pytest.raises(FileNotFoundError, match="missing"):
        load_game(tmp_path / "missing.nfg")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_a_game_or_one_of_our_own_errors(name):
    generator = random.Random(name)
    pieces = [*'{}[]",\\/-.=e0 \n\0²٣', "9" * 700, "1e400", "{ }", "[]", ""]
    ours = re.compile(
        r"line \d+: |expected |a (game|player) has |unknown key |(cells|payoffs|name) (must|holds)"
    )
    parse = loading.FORMATS[name[name.index(".") :]].parse
    results = []
    for _ in range(2000):
        text = SAMPLES[name]
        for _ in range(generator.randint(1, 3)):
            start = generator.randrange(len(text))
            text = text[:start] + generator.choice(pieces) + text[start + generator.randint(0, 4) :]
        try:
            results.append(parse(text, "damaged"))
        except ValueError as error:
            results.append(str(error))
    errors = [result for result in results if not isinstance(result, Game)]
    assert 0 < len(errors) < len(results)
    # tomllib's own messages end with the place.
    assert [error for error in errors if not ours.match(error) and "(at " not in error] == []
