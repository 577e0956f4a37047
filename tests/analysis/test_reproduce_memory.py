from pathlib import Path

import pandas as pd
import pytest

from faq_analysis.cli import main

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.slow
def test_only_the_batch_learner_follows_equal_rates_and_all_follow_their_mean_field():
    assert main(["reproduce", "memory", "--steps", "400000", "--out", "memory"]) == 0
    table = pd.read_csv("memory/fit.csv").set_index(["learner", "q_level"]).sort_index()
    assert len(table) == 9
    assert (table.mean_field_rmse < 4 * table.sampling_error).all()
    assert (table.best_speed_rmse <= table.rmse + 1e-6).all()
    assert (table.best_speed_rmse > 4 * table.sampling_error)[["q_learning", "faq"]].all()
    assert (table.best_speed_rmse["faq"] < table.best_speed_rmse["q_learning"]).all()
    assert (table.rmse < 4 * table.sampling_error)["batch"].all()
    assert Path("memory/figure.png").stat().st_size


def test_a_single_record_is_refused(capsys):
    assert main(["reproduce", "memory", "--records", "1"]) == 2
    assert "records must be at least 2" in capsys.readouterr().err
