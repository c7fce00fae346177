"""Whatever was stored before there were rough arms keeps its smooth one."""

import json
from pathlib import Path

import pytest

import armscout as api
from armscout.graphs.graph import hardware_graph, sim_graph
from armscout_core.config.migration import migrate
from armscout_core.config.parameter_file import read_settings
from armscout_core.config.run_config import RunConfig
from armscout_core.config.settings import Settings


def is_rough(build, **given):
    parameters = build(Settings.given(given, "{}")).parameters
    return (parameters.get("sim_node") or parameters["standin_node"])["rough"]


@pytest.mark.slow
@pytest.mark.parametrize("version", ["version_1", "version_2"])
def test_scouts_run_opens_on_the_smooth_arm_wherever_it_is_used(request, version):
    request.getfixturevalue(version)
    standin = {"driver": "ros2_control", "standin": True}
    assert not api.load("scout").make_env().plant.is_rough
    assert read_settings(Path("scout/config.yaml")).values["rough"] is False
    assert not is_rough(sim_graph, checkpoint="scout")
    assert not is_rough(hardware_graph, checkpoint="scout", **standin)
    assert is_rough(sim_graph, checkpoint="scout", rough=True)
    pushing = {"checkpoint": "jaco-push", "self_model": "scout", "same_arm": True, "rough": True}
    assert not is_rough(hardware_graph, **pushing, **standin)


@pytest.mark.parametrize("version", [1, 2])
def test_a_sweep_goes_on_with_the_arms_that_it_began_with(version):
    def config(**own):
        return RunConfig(**own).model_dump(mode="json", exclude={"seed", "rough"})

    cells = {
        "old": config(task="jaco-recover"),
        "new": config(task="recover") | {"rough": True},
        "none": config(),
    }
    plan = migrate("sweep", json.loads(json.dumps({"format_version": version, "configs": cells})), "it")
    assert [cell.get("rough") for cell in plan["configs"].values()] == [False, True, None]


def test_a_typed_file_gets_todays_default(tmp_path):
    (tmp_path / "typed.yaml").write_text("task: jaco-recover\nfaults: random:3\nsensing: tracker\n")
    assert "rough" not in read_settings(tmp_path / "typed.yaml").values
