import json
import os
import shutil
import signal
import sys

import psutil
import pytest

from armscout.experiments.definition import experiment_files
from armscout.experiments.folder import SweepFolder
from armscout.experiments.sweep import make_plan
from armscout.experiments.sweep import sweep as run_sweep
from rigs.waiting import is_gone, wait_until
from tests.helpers import ROOT, assert_refused, start_armscout

CAR = """
agents: [rffq]
tasks: [mountain-car]
seeds: 4
settings: {episodes: 12}
measure: training_return
curve: steps
"""
CHAIN = (
    "agents: [rffq, random]\ntasks: [chain]\nseeds: 2\nsettings: {episodes: 2}\nmeasure: first_goal_step\n"
)


def written(folder, text):
    (folder / "experiment.yaml").write_text(text)
    return folder / "experiment.yaml"


def outcomes(out):
    return sorted((each.model_dump(exclude={"seconds"}) for each in SweepFolder(out).outcomes()), key=str)


def checkpoints(out):
    return [file.read_bytes() for file in sorted(out.rglob("*.safetensors"))]


def under_way(out):
    """The runs that have begun to train, and have no outcome yet."""
    done = {str(each.seed) for each in SweepFolder(out).outcomes()}
    return [
        file for file in out.rglob("metrics.jsonl") if file.stat().st_size and file.parent.name not in done
    ]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    run_sweep(str(written(folder, CAR)), folder / "out", "default", 1, None)
    return outcomes(folder / "out"), checkpoints(folder / "out")


@pytest.mark.release
def test_a_killed_sweep_leaves_no_worker_and_resumes_to_the_same_result(tmp_path, armscout, undisturbed):
    file, out = written(tmp_path, CAR), tmp_path / "out"
    sweep = start_armscout("sweep", file, "--out", out, "--workers", 2)
    wait_until(lambda: outcomes(out) and under_way(out))
    sweep.send_signal(signal.SIGSTOP)
    workers = psutil.Process(sweep.pid).children()
    assert_refused(armscout("sweep", file, "--out", out), "another process")
    sweep.kill()
    wait_until(lambda: all(map(is_gone, workers)), 10)
    assert len(outcomes(out)) < 4
    with (out / "results.jsonl").open("a") as results:
        results.write('{"task": "mou')
    assert armscout("sweep", file, "--out", out, "--workers", 1)[0] == 0
    assert (outcomes(out), checkpoints(out)) == undisturbed


@pytest.mark.release
def test_ray_finishes_though_a_worker_is_killed(tmp_path, ray_address, undisturbed):
    out = tmp_path / "out"
    sweep = start_armscout("sweep", written(tmp_path, CAR), "--out", out, "--ray", ray_address)

    def busy():
        ours = psutil.Process().children(recursive=True)
        return [p for p in psutil.process_iter(["name"]) if p in ours and p.info["name"] == "ray::run_trial"]

    wait_until(lambda: len(busy()) == 2)
    wait_until(lambda: under_way(out) and busy())[0].kill()
    assert sweep.wait(90) == 0, sweep.stderr.read()
    assert (outcomes(out), checkpoints(out)) == undisturbed


@pytest.mark.release
def test_ray_runs_the_tasks_and_agents_of_the_users_folder(tmp_path, ray_address):
    folder = shutil.copytree(ROOT / "docs/examples/own_task", tmp_path / "own")
    common = "seeds: 1\nmeasure: success_rate\neval_episodes: 2\nsettings: {episodes: 1}\n"
    grids = (
        "tasks: [precise.yaml]\nagents: ['linear:Linear']",
        "tasks: ['corner:Corner-v0']\nagents: [random]",
    )
    for number, grid in enumerate(grids):
        file, outs = written(folder, common + grid), [folder / f"{each}{number}" for each in ("ray", "here")]
        for out, where in zip(outs, (["--ray", ray_address], ["--workers", 1]), strict=True):
            sweep = start_armscout("sweep", file, "--out", out, *where, cwd=folder)
            assert sweep.wait(90) == 0, sweep.stderr.read()
        assert outcomes(outs[0]) == outcomes(outs[1]) != []


@pytest.mark.release
def test_it_survives_runs_that_fail_or_crash_and_tries_them_again(tmp_path, armscout, monkeypatch):
    fragile = "tests.armscout.experiments.fragile"
    tasks = f"[{fragile}:Crashing-v0, {fragile}:Failing-v0, chain]"
    file = written(tmp_path, f"agents: [random]\ntasks: {tasks}\nseeds: 1\nmeasure: training_return")
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    sweep = start_armscout(
        "sweep", file, "--out", tmp_path / "out", "--workers", 2, "--json", env=environment
    )
    out, error = sweep.communicate(timeout=90)
    assert (sweep.returncode, json.loads(out)["failed"]) == (1, 2), error
    assert "its process died" in error and "in the user's code" in error and "Traceback" not in error
    assert armscout("report", "out")[1].count("1 failed") == 2
    monkeypatch.setenv("MENDED", "1")
    status, _, error = armscout("sweep", file, "--out", "out", "--workers", 1)
    assert status == 0 and "1 of 3 runs are done" in error
    assert [each["error"] for each in outcomes(tmp_path / "out")] == [None] * 3


@pytest.mark.parametrize(
    ("old", "new", "phrases"),
    [
        ("rffq", "rfq", ["unknown agent 'rfq'", "Did you mean 'rffq'"]),
        ("[chain]", "[chain, chian]", ["unknown task 'chian'"]),
        ("[chain]", "[chain, Hopper-v5]", ["rffq needs bounded observations"]),
        ("[chain]", "[chain, Pendulum-v1]", ["Pendulum-v1 has no goal"]),
        ("first_goal_step", "coverage", ["chain has no grid"]),
        ("episodes", "epsiodes", ["settings: unknown key 'epsiodes'"]),
        ("seeds: 2", "sedes: 2", ["line 3", "Did you mean 'seeds'"]),
        ("seeds: 2", "vary: chain_length", ["both vary and values"]),
        ("episodes", "seed", ["use agents, tasks and seeds"]),
        ("[rffq, random]", "{'=1+1': {agent: rffq}}", ["agents", "=1+1"]),
        ("[chain]", "[ALE/Pong-v5]", ["pip install '.[atari]'"]),
    ],
)
def test_a_bad_grid_is_refused_before_anything_runs(tmp_path, armscout, monkeypatch, old, new, phrases):
    monkeypatch.setitem(sys.modules, "ale_py", None)
    file = written(tmp_path, CHAIN.replace(old, new))
    assert_refused(armscout("sweep", file, "--out", "out"), "experiment.yaml", *phrases)
    assert not (tmp_path / "out").exists()


def test_a_changed_experiment_is_refused_with_the_difference(tmp_path, armscout):
    armscout("sweep", written(tmp_path, CHAIN), "--out", "out", "--workers", 1)
    before = outcomes(tmp_path / "out")
    for old, new, difference in (
        ("episodes: 2", "episodes: 3", "episodes of rffq on chain was 2, and is now 3"),
        ("seeds: 2", "seeds: 3", "was 0 to 1, and is now 0 to 2"),
        (", random", "", "random on chain was removed"),
    ):
        assert_refused(
            armscout("sweep", written(tmp_path, CHAIN.replace(old, new)), "--out", "out"), difference
        )
    same = "\ufefftitle: Renamed\r\n" + CHAIN.replace("[rffq, random]", "random, rffq")
    assert "4 of 4 runs are done" in armscout("sweep", written(tmp_path, same), "--out", "out")[2]
    assert outcomes(tmp_path / "out") == before
    assert_refused(armscout("sweep", "experiment.yaml", "--out", "."), "holds no sweep")


@pytest.mark.parametrize("paper", ["emuq", "liberty", "tuning"])
@pytest.mark.release
def test_every_shipped_experiment_runs_small_and_is_reported(paper, tmp_path, armscout):
    status, _, error = armscout("sweep", paper, "--size", "small", "--out", "out", "--workers", 1)
    assert status == 0, error
    cells = json.loads(armscout("report", "out", "--json")[1])["cells"]
    assert all(cell["is_smaller"] for cell in cells if cell["runs"])
    assert len({cell["experiment"] for cell in cells if cell["runs"]}) == len(experiment_files(paper))
    assert all((tmp_path / "out" / name / "measure.png").exists() for name in experiment_files(paper))


@pytest.mark.slow
def test_the_manuals_experiment_is_valid(tmp_path):
    example = (ROOT / "docs" / "guides" / "experiments.md").read_text().split("```yaml")[1]
    assert len(make_plan(written(tmp_path, example.partition("```")[0]), "default").configs) == 6


@pytest.mark.slow
def test_the_papers_size_is_the_whole_grid():
    plan = make_plan(experiment_files("liberty/coverage")[""], "paper")
    assert len(plan.configs) == 42 and {config["steps"] for config in plan.configs.values()} == {1_000_000}


@pytest.mark.slow
def test_any_title_stays_text(tmp_path, armscout):
    title = "=A & B (%) $x_^$ <b>"
    assert (
        armscout("sweep", written(tmp_path, f"title: '{title}'\n{CHAIN}"), "--out", "out", "--workers", 1)[0]
        == 0
    )
    assert armscout("report", "out")[0] == 0
    assert (tmp_path / "out" / "report.md").read_text().startswith(r"## =A \& B (%) \$x_^\$ \<b>")
    assert (tmp_path / "out" / "summary.csv").read_text().splitlines()[1].startswith(f"'{title},")


@pytest.mark.slow
def test_a_device_reaches_the_agents_that_have_one_and_may_change_on_resuming(tmp_path, armscout):
    text = "agents: [ppo, random]\ntasks: [CartPole-v1]\nseeds: 1\n"
    text += "settings: {steps: 64}\nmeasure: training_return\n"
    command = "sweep", written(tmp_path, text), "--out", "out", "--workers", 1
    assert_refused(armscout(*command, "--device", "cuda:99"), "'cuda:99'", "try cpu")
    assert not (tmp_path / "out").exists()
    assert armscout(*command, "--device", "cpu:0")[0] == armscout(*command)[0] == 0
    configs = [file.read_text() for file in sorted((tmp_path / "out").rglob("config.yaml"))]
    assert ["device: cpu:0" in each for each in configs] == [True, False]
