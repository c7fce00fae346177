import contextlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from armscout.training.agents import AGENTS
from armscout_core.config.parameter_file import read_settings
from armscout_core.config.run_config import TaskConfig
from armscout_core.config.settings import Settings
from armscout_core.config.yaml_input import parse_value
from armscout_core.errors import InputError
from armscout_core.learning.catalogue import resolve_config
from armscout_core.tasks.registry import task_from_arguments

CLEAN = "seed: 10\nalpha: 0.0003\nbeta: 1.0\nlocked: [3, 4]\n"


def config_from(tmp_path, content):
    path = tmp_path / "config.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return resolve_config(AGENTS, read_settings(path))


@pytest.mark.parametrize(
    "typed",
    [
        "seed: 010\nalpha: 3e-4\nbeta: 1\nlocked: 3,4\n",
        "---\n# my\nseed: '10'\nalpha: .0003  # small\nbeta: 1.\nlocked:\n  - 3\n  - 4\nsteps:\nlocked_at:\n",
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "/**:\n  ros__parameters: {seed: 10, alpha: 3e-4, beta: 1, locked: 3 4, robot: '', use_sim_time: 0}",
        "sim:\n  emuq_node:\n    ros__parameters: {seed: 10, alpha: 0.0003}\n"
        "/**:\n  ros__parameters: {seed: 1, beta: 1, locked: [3, 4]}",
    ],
)
def test_a_file_as_people_save_it_equals_the_clean_one(tmp_path, typed):
    assert config_from(tmp_path, typed) == config_from(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("seed: 1\nkapa: 2\n", "line 2: unknown key 'kapa'. Did you mean 'kappa'?"),
        ("emuq_node:\n  ros__parameters:\n    kapa: 2\n", "line 3: unknown key 'kapa'"),
        ("a:\n  ros__parameters: {seed: 1}\nb:\n  ros__parameters: {seed: 2}", "line 4: seed differs from"),
        ("seed: 1\n/**:\n  ros__parameters: {}", "line 1: in a ROS parameter file, seed belongs under"),
        ("zzz: 1", "unknown key 'zzz'. docs/reference/settings.md lists them all"),
        ("seed: 1\nseed: 2\n", "line 2: 'seed' is given twice, first on line 1"),
        ("gamma: 1.5\n", "line 1: gamma cannot be '1.5'"),
        ("alpha: nan\n", "alpha cannot be 'nan'"),
        ("seed:\n", "line 1: seed has no value"),
        ("seed: yes\n", "seed cannot be 'yes'"),
        ("agent: rffq\nkappa: 1\n", "line 2: unknown key 'kappa'"),
        ("locked: [3, 4\n", "not valid YAML"),
        ("", "is empty"),
        ("- 1\n", "must hold 'key: value' lines"),
        (b"seed: \xff\x00", "not plain text"),
        pytest.param("#" * 70_000, "larger than the limit", id="oversized"),
        pytest.param("a: " + "[" * 1000 + "]" * 1000, "nested too deeply", id="nested"),
        ("a: &a [*a]", "nested too deeply"),
        pytest.param(
            "k0: &k0 [1]\n" + "".join(f"k{i + 1}: &k{i + 1} [*k{i}, *k{i}]\n" for i in range(40)),
            "more than 10000 values",
            id="aliases",
        ),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        config_from(tmp_path, content)


@pytest.mark.slow
@given(st.text(alphabet="ab:-[]{},&*!|>'\"#%?1. \n\t", max_size=30))
def test_any_text_gives_a_value_or_an_input_error(text):
    with contextlib.suppress(InputError):
        assert isinstance(parse_value(text), str | list | dict | None)


@given(st.lists(st.integers(1, 6), min_size=1, max_size=6), st.sampled_from([",", ", ", " "]))
def test_joints_read_the_same_as_a_list_or_as_text(joints, separator):
    text = separator.join(map(str, joints))
    assert TaskConfig(locked=text).locked == TaskConfig(locked=joints).locked == tuple(map(str, joints))


def test_a_locked_joints_angle_goes_by_its_name_or_its_number():
    homes = [task_from_arguments(locked_at={joint: 1.2}).home[2] for joint in (3, "3", "j2n6s300_joint_3")]
    assert homes == [1.2] * 3


def test_given_values_win_over_task_presets_which_win_over_defaults():
    config = resolve_config(AGENTS, Settings({"agent": "emuq-paper", "task": "mountain-car", "gamma": 0.5}))
    assert (config.gamma, config.eta, config.beta) == (0.5, 0.99, 1.0)
    assert (config.relabel, config.pessimism, config.optimism, config.clip_targets) == (False, 0, 0, False)


def test_a_config_survives_the_trip_through_ros_parameters():
    config = resolve_config(AGENTS, Settings({"locked": [], "kappa_schedule": {3: 0, 7: 0.5}}))
    parameters = {key: value for key, value in config.as_parameters().items() if value != ""}
    assert all(isinstance(value, str | int | float) for value in parameters.values())
    assert resolve_config(AGENTS, Settings(parameters)) == config
