"""The scripts, and the Python in the README and the manual, do what they say."""

import json
import re
import runpy

import pytest
from scipy.spatial.distance import directed_hausdorff

import faq_agents
import faq_analysis
import faq_env
from faq_analysis import fit
from tests.analysis.figures import lines
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = {
    page: re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M) for page in PAGES
}

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def test_the_training_script_follows_the_flow_and_draws_it(tmp_path):
    script = runpy.run_path(str(ROOT / "scripts/train.py"))
    assert fit(script["recording"], script["flow"]).rmse[0] < 0.03
    assert (tmp_path / "results/train.png").stat().st_size > 10_000


@pytest.mark.slow
def test_faq_converges_to_the_flow_with_order_one_half_and_q_learning_does_not():
    script = runpy.run_path(str(ROOT / "scripts/convergence.py"))
    assert script["orders"] == pytest.approx({"FAQ": 0.5, "Q-learning": 0}, abs=0.1)


@pytest.mark.slow
def test_heating_moves_learners_from_stag_to_hare():
    recording = runpy.run_path(str(ROOT / "scripts/gallery/heating.py"))["recording"]
    stag = recording.policies[0][0, :, :, 0]
    assert stag[:, recording.steps <= 400_000].min() > 0.95
    assert stag[:, -1].max() < 0.01


@pytest.mark.slow
def test_the_comparison_shows_leniency_finding_the_stag():
    path = ROOT / "scripts/compare_learners.py"
    rewards = runpy.run_path(str(path))["axes"][1, 1]
    greedy, boltzmann, lenient = (line.get_ydata()[-1] for line in rewards.lines[::2])
    assert max(greedy, boltzmann) < 3.5 < lenient


@pytest.mark.slow
def test_the_assignment_is_short_and_shows_leniency_finding_the_stag():
    path = ROOT / "scripts/assignment.py"
    assert len(path.read_text("utf-8").splitlines()) < 30
    stag_hunt = runpy.run_path(str(path))["figure"].axes[6::5]
    commonest = [lines(ax, "outcome")[0][0] for ax in stag_hunt]
    assert [end.round().tolist() for end in commonest] == [[0, 0], [1, 1]]


@pytest.mark.slow
def test_in_the_survey_only_the_learners_said_to_leave_a_flow_do():
    for ax in runpy.run_path(str(ROOT / "scripts/gallery/survey.py"))["axes"].flat:
        gap = directed_hausdorff(lines(ax, "mean")[0], lines(ax, "flow")[0])[0]
        assert (gap > 0.02) == ("leaves" in ax.get_title()), ax.get_title()


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLES[page]], ids=lambda page: page.name)
def test_a_pages_code_runs_from_top_to_bottom(page):
    exec(compile("\n".join(EXAMPLES[page]), str(page), "exec"), {"__name__": __name__})


@pytest.mark.slow
def test_the_notebook_runs_and_finds_both_ends_of_the_stag_hunt():
    cells = json.loads((ROOT / "docs/tutorial.ipynb").read_bytes())["cells"]
    names = {"__name__": __name__}
    exec("\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"), names)
    assert sorted(names["found"].policies[0][:, 0].round()) == [0, 1]
    assert fit(names["recording"]).mean_field_rmse.max() < 0.01


@pytest.mark.parametrize("package", [faq_env, faq_agents, faq_analysis], ids=lambda package: package.__name__)
def test_every_public_name_is_in_the_index(package):
    index = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in package.__all__ if f"`{name}`" not in index] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
