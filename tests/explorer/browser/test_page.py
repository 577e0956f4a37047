"""The page in a real browser, against a server that these tests start: `make test-explorer`."""

import os
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from faq_agents import Recording
from faq_agents.rules.registry import LEARNERS
from faq_analysis import explore, fit
from faq_env import Game, save_game
from scripts.benchmarks.browser import PATIENCE, chromium, click_board, nudge_slider, open_page, served

expect.set_options(timeout=PATIENCE)
DRAWN = """name => {
    const data = Bokeh.documents[0].get_model_by_name(name).data
    return Array.from(data.x ?? data.xs.flatMap(line => [...line])).join()
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("explorer")


@pytest.fixture(scope="module")
def url(folder):
    with pytest.MonkeyPatch.context() as patch:
        # Bokeh's own setting must not open the page up.
        patch.setenv("BOKEH_ALLOW_WS_ORIGIN", "*")
        with served(folder) as address:
            yield address


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def tab(browser):
    """A laptop's window, in which no script may fail and nothing may come from another computer."""
    tab, errors, requests = browser.new_page(viewport={"width": 1366, "height": 768}), [], []
    tab.set_default_timeout(PATIENCE)
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("request", lambda request: requests.append(request.url))
    yield tab
    tab.close()
    assert errors == []
    assert {urlsplit(each).hostname for each in requests} <= {"127.0.0.1", "localhost", None}


@pytest.fixture
def page(tab, url):
    open_page(tab, url)
    return tab


def wait_for_command(page, part):
    expect(page.locator("pre.command")).to_contain_text(part)


def shown_rmse(page):
    return page.locator("td.rmse").all_inner_texts()


def enter(field, text):
    field.fill(text)
    field.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def four_decimals(table):
    return [f"{value:.4f}" for value in table.rmse]


def rmse_of_the_command(page, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = page.locator("pre.command").text_content()
    subprocess.run(["sh", "-c", command], cwd=folder, env=os.environ | {"PATH": path}, check=True)
    return four_decimals(pd.read_csv(next(folder.glob("results/*/fit.csv"))))


def test_it_opens_on_the_papers_point(page):
    assert min(map(float, shown_rmse(page))) > 0.2
    page.locator(".learner select").select_option("faq")
    wait_for_command(page, "--learner faq")
    assert max(map(float, shown_rmse(page))) < 0.01


def test_the_recipes_and_the_saved_recording_give_the_rmse_shown(page, folder, tmp_path):
    page.locator(".learner select").select_option("repeated_update")
    wait_for_command(page, "--learner repeated_update")
    arrows = page.evaluate(DRAWN, "arrows")
    nudge_slider(page, "temperature")
    wait_for_command(page, "--temperature 0.12")
    assert page.evaluate(DRAWN, "arrows") != arrows
    nudge_slider(page, "q_level")
    wait_for_command(page, "--q-level 0.5")
    click_board(page, 0.3, 0.6)
    wait_for_command(page, "--start 0.3,0.6")

    before = shown_rmse(page), page.evaluate(DRAWN, "paths")
    enter(page.locator(".payoff input").first, "3, three")
    expect(page.locator(".payoff-message")).to_contain_text("For cooperate and cooperate, write two")
    assert (shown_rmse(page), page.evaluate(DRAWN, "paths")) == before
    assert len(before[0]) == 4
    (tmp_path / "catalogue").mkdir()
    assert rmse_of_the_command(page, tmp_path / "catalogue") == before[0]

    enter(page.locator(".payoff input").first, "6, 11/2")
    wait_for_command(page, "[6, 5.5]")
    expect(page.locator(".payoff-message")).to_have_text("")
    assert rmse_of_the_command(page, tmp_path) == shown_rmse(page) != before[0]
    exec(page.locator("pre.program").text_content(), names := {})
    assert four_decimals(fit(names["recording"])) == shown_rmse(page)

    press(page, "Save")
    expect(page.locator(".saved")).to_contain_text("Saved recording.npz, overlay.png")
    assert four_decimals(fit(Recording.load(next(folder.glob("results/*/recording.npz"))))) == shown_rmse(
        page
    )


def test_every_learner_runs_and_says_what_it_lacks(page):
    lacking = {"ewa", "regret_matching", "fictitious_play", "wolf_phc", "fixed"}
    for learner in LEARNERS:
        page.locator(".learner select").select_option(learner)
        wait_for_command(page, f"--learner {learner} ")
        assert ("no flow" in page.locator(".notes .bk-clearfix").inner_text()) == (learner in lacking)
        assert (shown_rmse(page)[0] == "–") == (learner in lacking)


def test_players_can_differ_and_a_refused_rule_gets_a_message(page):
    page.locator(".alike input").click()
    expect(page.locator(".learner select")).to_have_count(2)
    page.locator(".learner select").last.select_option("faq")
    nudge_slider(page, "leniency")
    wait_for_command(page, "--learner q_learning,faq --leniency 2, ")
    before = shown_rmse(page)
    nudge_slider(page, "batch")
    expect(page.locator(".learner-message").first).to_contain_text("give only one")
    assert shown_rmse(page) == before


def test_other_views_and_other_shapes_of_game(page):
    page.locator(".game select").select_option("stag_hunt")
    for view in "Time series", "Basins", "Bifurcation":
        press(page, view)
        expect(page.get_by_alt_text(view)).to_be_visible()
    press(page, "Paths")
    page.locator(".game select").select_option("rock_paper_scissors")
    wait_for_command(page, "rock_paper_scissors")
    click_board(page, 0.5, 0.6 * 3**0.5 / 2)
    wait_for_command(page, "--start 0.6,0.2,0.2:0.6,0.2,0.2")
    page.locator(".game select").select_option("n_player_stag_hunt")
    expect(page.get_by_alt_text("Paths")).to_be_visible()
    press(page, "Random start")
    expect(page.locator("td.rmse")).to_have_count(2)


def test_long_work_can_be_cancelled(page):
    before = shown_rmse(page)
    for name in "runs", "steps":
        nudge_slider(page, name, "End")
    expect(page.locator(".status")).to_contain_text("Learning")
    press(page, "Cancel")
    expect(page.locator(".page-message")).to_contain_text("Cancelled")
    expect(page.locator("td.rmse")).to_have_count(0)
    assert page.evaluate(DRAWN, "starts") == ""
    nudge_slider(page, "steps", "Home")
    wait_for_command(page, "--steps 100")
    assert shown_rmse(page) != before
    expect(page.locator(".numbers")).to_have_css("opacity", "1")


def test_a_notebook_shows_it_and_labels_stay_text(tab, tmp_path):
    labels = ["<i>lean</i>", "$$x$$"]
    save_game(
        Game.from_cells([[(1, 1), (0, 0)], [(0, 0), (2, 2)]], "<i>mine</i>", [labels] * 2),
        tmp_path / "g.toml",
    )
    explorer = explore(tmp_path / "g.toml")
    try:
        (tmp_path / "notebook.html").write_text(explorer._repr_html_())
        tab.goto((tmp_path / "notebook.html").as_uri())
        frame = tab.frame_locator("iframe")
        wait_for_command(frame, "g.toml")
        for label in labels:
            expect(frame.get_by_text(label, exact=True)).to_have_count(2)
        enter(frame.locator(".payoff input").first, "2, 2")
        wait_for_command(frame, 'name = "<i>mine</i> (edited)"')
        assert status_of(f"http://{urlsplit(explorer.url).netloc}/") == 404
    finally:
        explorer.stop()


def status_of(url, path="", **headers):
    address = urlsplit(url)
    connection = HTTPConnection(address.netloc, timeout=30)
    try:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET", address.path + path, headers=named)
        return connection.getresponse().status
    finally:
        connection.close()


def test_it_listens_on_loopback_and_refuses_other_origins(url):
    port = urlsplit(url).port
    sockets = [each for child in psutil.Process().children() for each in child.net_connections()]
    assert {each.laddr.ip for each in sockets if each.laddr.port == port} == {"127.0.0.1"}
    assert status_of(url) == status_of(url, Host=f"localhost:{port}") == 200
    assert status_of(url, Host=f"other.test:{port}") == 403
    assert status_of(url, Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="iframe") == 403
    assert status_of(url, "autoload.js?bokeh-autoload-element=x", Origin="http://other.test") == 403
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade"}
    assert status_of(url, "ws", Origin="http://other.test", **upgrade) == 403


def test_a_port_that_is_taken_is_reported(url):
    with pytest.raises(OSError, match="cannot listen on port"):
        explore(port=urlsplit(url).port)
