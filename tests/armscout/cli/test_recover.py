"""The commands on a recover task."""

import json

import pytest

from tests.helpers import assert_refused

RECOVER = "--task", "jaco-recover", "--practice-seconds", 20


@pytest.mark.slow
@pytest.mark.release
def test_a_run_keeps_its_arm_and_eval_scores_on_it(armscout, tmp_path):
    (tmp_path / "f.yaml").write_text("- {kind: encoder_offset, joint: j2n6s300_joint_2, size: 0.2}\n")
    trained = json.loads(armscout("train", *RECOVER, "--faults", "f.yaml", "--out", "run", "--json")[1])
    [found] = trained["diagnosis"]
    assert (found["kind"], found["joint"]) == ("encoder_offset", 2)
    low, high = found["interval"]
    assert low < 0.2 < high < low + 0.04  # rad; the camera's own pose is in doubt by a degree

    (tmp_path / "f.yaml").unlink()
    scored = json.loads(armscout("eval", "run", "--episodes", 2, "--json")[1])
    assert (scored["success_rate"], scored["baseline_rate"], scored["chance_rate"]) == (1, 0, 0)
    assert scored["median_error_m"] < 0.005 and scored["diagnosis"] == trained["diagnosis"]
    mended = json.loads(armscout("eval", "run", "--episodes", 2, "--faults", "none", "--json")[1])
    assert (mended["success_rate"], mended["baseline_rate"]) == (0, 1)
    reported = json.loads(armscout("report", "run", "--targets", 1, "--json")[1])
    assert [each["answer"] for each in reported["verdict"].values()] == ["no", "yes", "yes"]
    page = (tmp_path / reported["report"]).read_text()
    assert f"still reaches {reported['workspace_share']:.0%}" in page and "Jacobian controller" in page


@pytest.mark.slow
def test_a_practice_that_is_too_short_is_not_called_healthy(armscout, tmp_path):
    result = json.loads(armscout("train", *RECOVER[:3], 5, "--out", "run", "--json")[1])
    assert result["diagnosis"] is None and "practise for longer" in result["diagnosis_problem"]
    assert [each["answer"] for each in result["verdict"].values()] == ["unknown", "no", "unknown"]
    page = (tmp_path / result["report"]).read_text()
    assert "Practise again" in page and "armscout export" not in page


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--faults", "random:3"], "applies to jaco-recover and recover"),
        (["--agent", "scout"], "recover task"),
        ([*RECOVER, "--agent", "emuq"], "emuq"),
        ([*RECOVER, "--faults", "random:7"], "from 0 to 6"),
        ([*RECOVER, "--faults", "missing.yaml"], "there is no file missing.yaml"),
        ([*RECOVER, "--sensing", "camera"], "tracker"),
    ],
)
def test_settings_that_do_not_fit_are_refused(armscout, flags, words):
    assert_refused(armscout("train", *flags, "--out", "run"), words)
