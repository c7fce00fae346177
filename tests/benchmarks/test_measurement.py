"""Benchmarks with stand-ins for their learning, in a git repository of its own."""

import importlib
import json
import subprocess
import sys
import zlib
from contextlib import nullcontext
from functools import partial
from itertools import product
from types import SimpleNamespace

import pytest

from benchmarks import bags, commands, grid, liberty, measurement, origin, papers, stored, table

GRID = 50


def git(*arguments):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"
    return subprocess.check_output(["git", *identity, *arguments], cwd=origin.ROOT, text=True).strip()


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    results = tmp_path / "benchmarks" / "results"
    results.mkdir(parents=True)
    monkeypatch.setattr(origin, "ROOT", tmp_path)
    monkeypatch.setattr(table, "RESULTS", results)
    monkeypatch.setattr(stored, "RESULTS", results)
    monkeypatch.setattr(measurement, "WORK", tmp_path / "runs")
    (tmp_path / ".gitignore").write_text("/runs/\n")
    (tmp_path / "agent.py").write_text("gain = 1\n")
    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "--message", "Start")
    return tmp_path


@pytest.fixture
def call(monkeypatch):
    def call(module, *arguments):
        monkeypatch.setattr(sys, "argv", [module.__name__, *arguments])
        module.main()

    return call


@pytest.fixture
def measure(monkeypatch, call):
    """Runs the benchmark with an agent that scores `success`. Returns how many rows it measured."""

    def measure(success, *arguments, interrupt_after=None):
        keys = []

        def score(*key):
            if len(keys) == interrupt_after:
                raise KeyboardInterrupt
            keys.append(key)
            return {"success": success}

        def main():
            with measurement.measurement("arms", None, ["arms"], selectable=False) as tables:
                for key in tables["arms"].missing(("desk", "emuq", seed) for seed in range(GRID)):
                    tables["arms"].add(key, score(*key))
                tables["arms"].publish()
                tables["arms"].print_summary()

        arms = SimpleNamespace(__name__="arms", main=main)
        if interrupt_after is None:
            call(arms, *arguments)
        else:
            with pytest.raises(KeyboardInterrupt):
                call(arms, *arguments)
        return len(keys)

    return measure


def column(name):
    return [row[name] for row in table.stored_rows("arms")]


def assert_refused(capsys, phrase, action, *arguments):
    with pytest.raises(SystemExit) as exit_:
        action(*arguments)
    assert exit_.value.code == 2 and phrase in capsys.readouterr().err


def test_a_second_run_measures_again_and_shows_a_regression(measure, capsys):
    assert measure(0.9) == GRID and "90.0" in capsys.readouterr().out
    assert measure(0.2) == GRID
    printed = capsys.readouterr().out
    assert "20.0 ± 0.0" in printed and "90" not in printed
    assert column("success") == ["0.2"] * GRID


def test_an_interrupted_run_keeps_the_stored_rows_and_resumes_from_its_own(measure, checkout):
    measure(0.9)
    measure(0.5, interrupt_after=20)
    measure(0.2, interrupt_after=3)
    assert column("success") == ["0.9"] * GRID
    with (checkout / "runs/arms/arms/rows.jsonl").open("a") as file:
        file.write('{"case": "pan')
    assert measure(0.2, "--resume") == GRID - 3
    assert column("success") == ["0.2"] * GRID


def test_a_finished_run_cannot_be_resumed(measure, capsys):
    measure(0.9)
    assert_refused(capsys, "no interrupted run", measure, 0.2, "--resume")


def test_a_run_is_not_resumed_with_other_source_or_on_another_processor(
    measure, checkout, monkeypatch, capsys
):
    (checkout / "agent.py").write_text("gain = 2\n")
    measure(0.9, interrupt_after=3)
    (checkout / "agent.py").write_text("gain = 3\n")
    assert_refused(capsys, "source has changed", measure, 0.2, "--resume")
    (checkout / "agent.py").write_text("gain = 2\n")
    monkeypatch.setattr(origin, "processor", lambda: "Another")
    assert_refused(capsys, "another processor", measure, 0.2, "--resume")


@pytest.mark.parametrize(
    ("changed", "mark"),
    [("agent.py", "-dirty"), ("new.py", "-dirty"), ("README.md", ""), ("benchmarks/results/reach.csv", "")],
)
def test_each_row_records_its_commit_and_whether_the_source_differed(measure, checkout, changed, mark):
    (checkout / changed).write_text("changed\n")
    measure(0.9)
    assert set(column("commit")) == {git("rev-parse", "--short", "HEAD") + mark}
    assert set(column("processor")) == {origin.processor()} != {""}


def test_pooling_stores_other_processors_rows_but_prints_only_the_new(measure, call, monkeypatch, capsys):
    measure(0.9)
    monkeypatch.setattr(origin, "processor", lambda: "Another")
    measure(0.1, "--pool")
    capsys.readouterr()
    measure(0.5, "--pool")
    assert "50.0 ± 0.0" in capsys.readouterr().out
    call(stored, "arms")
    assert "70.0 ± 20.0 (50 to 90), 100 of 100 runs" in capsys.readouterr().out
    measure(0.5)
    assert column("processor") == ["Another"] * GRID


@pytest.fixture
def measure_part(call, monkeypatch):
    """Runs a benchmark of two cases and two methods. Returns the keys that it measured."""
    monkeypatch.setattr(grid, "Parallel", lambda *_, **__: one_by_one)
    keys = [*product(["desk", "panda"], ["emuq"], range(4)), *product(["desk"], ["random"], range(2, 4))]

    def measure_part(*arguments, interrupt_after=None):
        measured = []

        def trial(case, method, seed, folder):
            if len(measured) == interrupt_after:
                raise KeyboardInterrupt
            measured.append((case, method, seed))
            return {"success": 1}

        main = partial(grid.measure_grids, "arms", None, {"arms": (trial, keys)})
        with nullcontext() if interrupt_after is None else pytest.raises(KeyboardInterrupt):
            call(SimpleNamespace(__name__="arms", main=main), *arguments)
        return measured

    return measure_part


def test_one_condition_is_measured_alone_and_resumed_and_the_others_keep_their_commit(measure_part, capsys):
    measure_part()
    old, before = git("rev-parse", "--short", "HEAD"), table.stored_rows("arms")
    git("commit", "--quiet", "--allow-empty", "--message", "Change")
    part = "--case", "desk", "--method", "emuq", "--seeds", "3"
    assert measure_part(*part, interrupt_after=1) == [("desk", "emuq", 0)]
    assert table.stored_rows("arms") == before
    assert_refused(capsys, "had another --case", measure_part, "--case", "panda", "--resume")
    assert measure_part("--resume") == [("desk", "emuq", 1), ("desk", "emuq", 2)]
    # The condition's fourth row is gone, so that its mean is of one commit.
    assert column("commit") == [git("rev-parse", "--short", "HEAD")] * 3 + [old] * 6


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--case dusk", "there is no case 'dusk'; choose from 'desk', 'panda'"),
        ("--method emu", "there is no method 'emu'; choose from 'emuq', 'random'"),
        ("--case panda --method random", "no row has both"),
        ("--seeds 2", "'random' on 'desk' has no seed below 2"),
        ("--seeds 0", "has no seed below 0"),
    ],
)
def test_a_selection_that_would_lose_or_measure_no_rows_is_refused(measure_part, capsys, flags, phrase):
    assert_refused(capsys, phrase, measure_part, *flags.split())


def test_a_benchmark_does_not_run_twice_at_once(measure, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["arms"])
    with measurement.measurement("arms", None, ["arms"]):
        assert_refused(capsys, "already running", measure, 0.9)


def test_no_policy_is_reused_and_resuming_goes_on_through_the_runs_groups(call, monkeypatch, capsys):
    trained, interrupt_at = [], 3 + len(liberty.GROUPS["scripted"][1])

    def armscout(command, *arguments):
        if command == "train":
            arguments[-1].mkdir(parents=True)  # like the real command, it refuses a folder in use
            trained.append(arguments[-1])
            if len(trained) == interrupt_at:
                raise KeyboardInterrupt
        return {"steps": 1, "success_rate": 0.5, "chance_rate": 0}

    monkeypatch.setattr(liberty, "armscout", armscout)
    monkeypatch.setattr(grid, "Parallel", lambda *_, **__: one_by_one)
    with pytest.raises(KeyboardInterrupt):
        call(liberty, "scripted", "liberty-ros")
    assert table.stored_rows("scripted") and not table.stored_rows("liberty-ros")
    assert_refused(capsys, "measured scripted, liberty-ros", call, liberty, "ppo", "--resume")
    call(liberty, "--resume")
    policies = len(table.stored_rows("scripted") + table.stored_rows("liberty-ros"))
    assert len(trained) == policies + 1  # the one that was cut short is trained twice
    call(liberty, "scripted", "liberty-ros")
    assert len(trained) == 2 * policies + 1


def one_by_one(jobs):
    return (work(*arguments) for work, arguments, _ in jobs)


def test_a_bag_is_reused_only_if_this_run_recorded_all_of_it(monkeypatch):
    recordings = []

    def demo(*arguments):
        arguments[-1].mkdir(parents=True)
        recordings.append(arguments[-1])
        if len(recordings) == 1:
            raise KeyboardInterrupt

    def record_twice(*flags):
        monkeypatch.setattr(sys, "argv", ["bags", *flags])
        with measurement.measurement("bags", None, ["bag-estimates"]) as tables:
            for _ in range(2):
                bags.recorded(tables["bag-estimates"], 0, 1)

    monkeypatch.setattr(bags, "armscout", demo)
    with pytest.raises(KeyboardInterrupt):
        record_twice()
    record_twice("--resume")
    assert len(recordings) == 2
    record_twice()
    assert len(recordings) == 3


def test_timings_that_were_not_measured_keep_their_commit_and_are_not_printed(call, monkeypatch, capsys):
    old = {"commit": "0000000", "seconds": 9}
    table.store_figures("commands", {"help": old, "sweep": old})
    monkeypatch.setitem(commands.MEASURES, "help", lambda _: {"seconds": 1})
    call(commands, "help")
    new = {"commit": git("rev-parse", "--short", "HEAD"), "processor": origin.processor(), "seconds": 1}
    assert json.loads(capsys.readouterr().out) == {"help": new}
    assert table.stored_figures("commands") == {"help": new, "sweep": old}


def test_a_papers_experiment_is_measured_anew_and_stored_with_its_commit(call, monkeypatch):
    folder, commands_run = table.RESULTS / "emuq" / "chain", []
    folder.mkdir(parents=True)
    folder.with_name("report.md").touch()
    table.store_figures("sweeps", {"emuq/chain": {}, "emuq/kappa": {"checksum": 1}})

    def armscout(command, *arguments):
        commands_run.append(command)
        if command == "sweep":
            arguments[-1].mkdir(parents=True)  # the real command would skip the runs of a folder in use
            (arguments[-1] / "sweep.json").write_text("{}")
            (arguments[-1] / "results.jsonl").write_text("{}\n" * len(commands_run))

    monkeypatch.setattr(papers, "armscout", armscout)
    call(papers, "emuq/chain")
    call(papers, "emuq/chain")
    assert commands_run == ["sweep", "report"] * 2
    assert table.stored_figures("sweeps") == {
        "emuq/chain": {"checksum": zlib.crc32(b"{}\n" * 3), "origins": [origin.origin() | {"lines": 3}]},
        "emuq/kappa": {"checksum": 1},
    }


SCRIPTS = "arms bag_speed bags commands damaged hardware learning liberty liberty_speed ship speed stored"


@pytest.mark.slow
@pytest.mark.parametrize("name", [*SCRIPTS.split(), "endurance", "faults", "latency"])
def test_help_and_a_wrong_argument_measure_nothing(name, call, checkout, capsys):
    if name not in SCRIPTS.split():
        pytest.importorskip("rclpy")
    module = importlib.import_module(f"benchmarks.{name}")
    with pytest.raises(SystemExit) as exit_:
        call(module, "--help")
    assert exit_.value.code == 0 and module.__doc__.splitlines()[0] in capsys.readouterr().out
    assert_refused(capsys, "wrong", call, module, "wrong", "wrong")
    assert not (checkout / "runs").exists() and not any(table.RESULTS.iterdir())


def test_a_wrong_group_is_answered_with_the_right_ones(call, capsys):
    assert_refused(capsys, "there is no 'pop'; choose from liberty, replay", call, liberty, "pop")
