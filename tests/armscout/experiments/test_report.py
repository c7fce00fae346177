import csv
import json

import numpy as np
import pytest

from armscout.experiments.definition import Published
from armscout.experiments.figures import draw_curves, draw_measure
from armscout.experiments.folder import SweepFolder
from armscout.experiments.statistics import agrees, summarise
from armscout.experiments.table import Table
from armscout.experiments.trial import TrialOutcome, recent_means
from armscout_core.learning.run_folder import RunFolder
from tests.helpers import assert_refused


def runs(**columns):
    rows = zip(*columns.values(), strict=True)
    return [TrialOutcome(task="t", agent="a", seed=0, **dict(zip(columns, row, strict=True))) for row in rows]


def test_the_interquartile_mean_drops_the_outer_quarters():
    summary = summarise(runs(training_return=[-90, 1, 2, 3, 4, 7, 8, 500]), "training_return")
    assert (summary.iqm, summary.mean, summary.found) == (4, 435 / 8, None)
    assert summary.iqm_low < 4 < summary.iqm_high


@pytest.mark.slow
def test_the_interval_covers_the_truth_about_as_often_as_it_says():
    samples = np.random.default_rng(0).normal(size=(100, 20))
    summaries = [summarise(runs(training_return=sample), "training_return") for sample in samples]
    assert 88 <= sum(each.iqm_low < 0 < each.iqm_high for each in summaries) <= 99


def test_runs_that_miss_the_goal_or_fail_are_counted():
    outcomes = runs(first_goal_episode=[2, 4, None, None], episodes=[2, 4, 100, 0], error=[None] * 3 + ["x"])
    summary = summarise(outcomes, "first_goal_episode")
    assert (summary.runs, summary.found, summary.failed, summary.mean) == (4, 2, 1, 3)
    assert summary.iqm == (4 + 100) / 2 and summary.is_lower_bound
    assert summarise(outcomes[::3], "first_goal_episode", budget=50).iqm == (2 + 50) / 2


def test_agreement_needs_both_the_share_and_the_mean():
    ours = summarise(runs(first_goal_episode=[2, 4] * 10, episodes=[2, 4] * 10), "first_goal_episode")
    # Each interval of the mean is 2.093 / √19 = 0.48 standard deviations to either side.
    assert agrees(ours, Published(found=0.9, mean=3.95, std=1), 20)
    assert agrees(ours, Published(found=1, mean=3.97, std=1), 20) is False
    assert agrees(ours, Published(found=0.5, mean=3, std=1), 20) is False


def test_a_recent_mean_weighs_each_update_by_its_episodes():
    means = recent_means(np.array([0, 2, 2, 3, 6]), np.array([0, 10, 0, 4, 1]), 4)
    assert means == pytest.approx([np.nan, 10, 10, 24 / 3, 7 / 4], nan_ok=True)


@pytest.mark.slow
def test_the_report_sets_the_runs_beside_the_paper_and_marks_what_is_missing(tmp_path, armscout):
    (tmp_path / "mine.yaml").write_text("""
        agents: {my _own_: {agent: random}, dora: }
        tasks: [chain]
        seeds: 5
        settings: {episodes: 3, chain_length: 4}
        measure: first_goal_step
        sizes: {default: {agents: [my _own_], seeds: 4}}
        paper: {chain: {my _own_: {mean: 900, std: 1}, dora: {found: 0.5}}}
    """)
    armscout("sweep", "mine.yaml", "--out", "out", "--workers", 1)
    mine, dora = json.loads(armscout("report", "out", "--json")[1])["cells"]
    steps = sorted(RunFolder(folder).records()[0].steps for folder in tmp_path.glob("out/runs/chain/*/*"))
    assert (mine["mean"], mine["iqm"], mine["agrees"], dora["runs"]) == (
        np.mean(steps),
        np.mean(steps[1:3]),
        False,
        0,
    )
    page = (tmp_path / "out" / "report.md").read_text()
    assert all(
        text in page for text in (r"my \_own_", "4/4", "†", "paper: 900 ± 1 ≠", "not run<br>paper: 50%")
    )
    rows = list(csv.DictReader((tmp_path / "out" / "summary.csv").read_text().splitlines()))
    assert [row["runs"] for row in rows] == ["4", "0"]
    assert_refused(armscout("report", "out/runs"), "no sweep")


@pytest.mark.parametrize("numbers", [(0, 10), range(12)])
def test_no_two_agents_share_a_colour(tmp_path, armscout, numbers):
    names = [f"agent {number}" for number in numbers]
    experiment = {
        "agents": {f"agent {number}": {"agent": "random"} for number in range(12)},
        "tasks": ["chain"],
        "seeds": 1,
        "settings": {"episodes": 1, "chain_length": 3},
        "measure": "first_goal_step",
        "curve": "steps",
        "sizes": {"default": {"agents": names}},
    }
    (tmp_path / "many.yaml").write_text(json.dumps(experiment))
    assert armscout("sweep", "many.yaml", "--out", "out", "--workers", 1)[0] == 0
    table = Table(SweepFolder(tmp_path / "out"))
    for figure in (draw_measure(table), draw_curves(table)):
        colours = {line.get_label(): line.get_color() for line in figure.legends[0].get_lines()}
        assert len({colours[name] for name in names}) == len(names)
