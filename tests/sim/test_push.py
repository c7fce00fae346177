"""`jaco-push`: its scene, its servo at the table, and a policy that acts through `scout`'s model."""

import json

import gymnasium
import numpy as np
import pytest
import yaml

from armscout.graphs.launch_arguments import graph_from_launch
from armscout.training.tasks import make_env
from armscout_core.config.files import shipped_config
from armscout_core.config.run_config import RunConfig
from armscout_core.robot.joints import ArmState
from armscout_core.tasks import fetch
from armscout_core.tasks.touch_watch import TouchWatch
from rigs.cell import Cell
from rigs.profiles import corrected_profile
from sim.envs.arm_env import ArmEnv, PeriodHooks
from sim.envs.fetch_env import FetchVectorEnv
from sim.plants.parts.props import OBJECT

# With the model's angles, the true fingers are 6 cm lower than it says.
FAULTS = "[{kind: encoder_offset, joint: 2, size: 0.14}, {kind: gain, joint: 1, size: -1}]"
DOWN = np.array([0, 0, -1.0])


def table_forces(env, actions):
    """N, on each control period of an episode."""
    forces = []
    env.reset(seed=0, options={"hooks": PeriodHooks(watch=lambda _: forces.append(env.plant.table.force()))})
    for action in actions:
        env.step(action)
    return np.array(forces)


def lunges(seed):
    """Always downwards, and to one corner after another."""
    corners = np.random.default_rng(seed).choice([-1.0, 1.0], (10, 3))
    corners[:, 2] = -1
    return np.repeat(corners, 5, axis=0)


def test_the_block_and_the_spread_are_those_of_fetch_push():
    ours, theirs = gymnasium.make_vec("armscout/JacoPush-v0", 20).unwrapped, FetchVectorEnv("fetch-push", 20)
    for key in ("achieved_goal", "desired_goal"):
        here, there = ((envs.reset(seed=0)[0][key] - envs.task.centre)[:, :2] for envs in (ours, theirs))
        assert here == pytest.approx(there)
    models = theirs.plants.batch.model, ours.plants.batch.model, ArmEnv("jaco-push").plant.model
    blocks = [
        np.r_[each.geom(OBJECT).size, each.geom(OBJECT).friction, each.body(OBJECT).mass] for each in models
    ]
    assert blocks[1] == pytest.approx(blocks[0]) and blocks[2] == pytest.approx(blocks[0])
    assert ours.task.tolerance == theirs.task.tolerance and ours.task.max_steps == theirs.task.max_steps


@pytest.mark.slow
def test_the_observed_hand_is_the_lowest_point_of_the_closed_fingers():
    env = ArmEnv("jaco-push", rough=False)
    height = env.reset(seed=0)[0]["observation"][fetch.HAND][2]
    env.step(np.zeros(3))
    model, data = env.plant.model, env.plant.data
    lowest = min(
        (
            model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]] @ data.geom_xmat[geom][6:]
        ).min()
        + data.geom_xpos[geom][2]
        for geom, mesh in enumerate(model.geom_dataid)
        if "finger" in model.geom(geom).name
    )
    assert lowest == pytest.approx(height, abs=0.003) and height == pytest.approx(0.015, abs=0.003)


@pytest.mark.slow
def test_no_action_brings_the_fingers_onto_the_table():
    env = ArmEnv("jaco-push", arm_seed=3)
    assert not any(table_forces(env, lunges(seed)).any() or env.task.actions.problem for seed in range(3))


@pytest.mark.release
def test_an_untold_offset_is_noticed_at_the_table_and_scouts_model_keeps_the_fingers_off_it(relearned):
    unaware = make_env(RunConfig(task="jaco-push", faults=FAULTS))
    seconds_on_the_table = np.count_nonzero(table_forces(unaware, [DOWN] * 25)) * unaware.task.arm.period
    assert 0 < seconds_on_the_table < 1 and "the fingers have met something" in unaware.task.actions.problem
    aware = make_env(RunConfig(task="jaco-push", self_model=str(relearned(FAULTS))))
    assert (
        len(aware.plant.faults) == 2
        and not table_forces(aware, lunges(0)).any()
        and not aware.task.actions.problem
    )


@pytest.mark.release
def test_the_shipped_policy_works_again_through_scouts_model(armscout, relearned):
    def score(*flags):
        status, out, error = armscout("eval", "jaco-push", "--episodes", 4, "--json", *flags)
        assert status == 0, error
        return json.loads(out)["success_rate"]

    assert score("--self-model", relearned(FAULTS)) >= 0.75 > score("--faults", FAULTS)


@pytest.mark.slow
def test_a_lower_table_moves_the_scene_and_not_what_the_policy_sees(tmp_path):
    profile = yaml.safe_load(shipped_config("robots", "jaco.yaml").read_text(encoding="utf-8"))
    profile["safety"]["table_height"] = -0.05
    (tmp_path / "jaco.yaml").write_text(yaml.safe_dump(profile))
    usual, lower = (
        ArmEnv("jaco-push", robot=robot).reset(seed=0)[0] for robot in (None, str(tmp_path / "jaco.yaml"))
    )
    assert lower["desired_goal"] == pytest.approx(usual["desired_goal"] - [0, 0, 0.05])
    assert lower["observation"] == pytest.approx(usual["observation"], abs=0.01)


def test_a_launch_simulates_the_arm_that_practised_and_tells_only_the_plant(relearned):
    graph = graph_from_launch({"task": "jaco-push", "self_model": str(relearned(FAULTS))}, [], "jaco-reach")
    assert "encoder_offset" in graph.parameters["sim_node"]["faults"]
    assert not {"faults", "self_model"} & set(graph.parameters["guard_node"])
    assert "faults" not in graph.parameters["liberty_node"] and graph.plan.run.config.faults is None


def test_what_is_no_model_of_this_arm_is_refused(armscout, relearned, trained, tmp_path):
    profile = yaml.safe_load(shipped_config("robots", "jaco.yaml").read_text(encoding="utf-8"))
    profile["joints"][0]["home"] += 0.1
    (tmp_path / "moved.yaml").write_text(yaml.safe_dump(profile))
    practice, train = relearned(FAULTS), ["train", "--task", "jaco-push", "--out", "run"]
    for command, cause in [
        (["eval", "jaco-push", "--self-model", trained], "emuq, which has no model of its arm"),
        (["eval", "jaco-push", "--self-model", "nowhere"], "--self-model: there is no checkpoint"),
        (["eval", "fetch-push", "--self-model", practice], "applies to jaco-push"),
        ([*train, "--robot", "moved.yaml", "--self-model", practice], "practised with home"),
        ([*train, "--faults", "random:1"], "trained on healthy arms"),
    ]:
        status, _, error = armscout(*command)
        assert status == 2 and cause in error and not (tmp_path / "run").exists(), error


@pytest.mark.slow
@pytest.mark.parametrize("driver", ["kinova", pytest.param("ada", marks=pytest.mark.release)])
def test_on_hardware_evaluation_starts_beside_a_block_that_lies_at_the_hands_home(driver, tmp_path):
    cell = Cell(driver, None, corrected_profile(tmp_path, driver), task="jaco-push").enabled()
    cell.standin.plant.data.qpos[-7:-5] = cell.workcell.definition.centre[:2]
    cell.control(task="jaco-push", checkpoint="jaco-push", eval_episodes=1)
    assert cell.run(30, until=lambda: cell.seen("episode_end")) and cell.score() == 1


@pytest.mark.parametrize(("is_servoed", "ticks"), [(False, (150, 179)), (True, (200, 259))])
def test_fingers_that_do_not_sink_stop_going_sideways_and_then_rise(is_servoed, ticks):
    watch, action, steered = TouchWatch(is_servoed), np.array([1.0, -1.0, -1.0]), {}
    for tick in range(100, 260):
        watch.take(ArmState(tick * 10_000_000, np.zeros(6), np.zeros(6)), np.zeros(3), 0.1, -0.1)
        steered[tick] = watch.steered(action).tolist()
    assert [steered[tick] for tick in (110, *ticks)] == [[1, -1, -1], [0, 0, -1], [0, 0, 1]]
    assert (watch.insistence == 0) == is_servoed
