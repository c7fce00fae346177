"""Stops and brakings, and the driver's clock beside the recorder's."""

from dataclasses import replace

import pytest

from rigs.bags import EPOCH, MS, Event, swinging, write

LOST = "halted: no valid joint state for 0.1 s"


def guard(milliseconds, mode, enabled=True, message=""):
    values = {"mode": mode, "enabled": enabled, "state_stamp": EPOCH + milliseconds * MS}
    return Event("/events", EPOCH + milliseconds * MS, "guard", message or mode, values, mode != "passing")


def slipping(states, rows, by=150 * MS):
    """A simulator that stood still before each of these rows, and never made up for it."""
    return [
        replace(each, heard=each.heard + by * sum(row >= at for at in rows))
        for row, each in enumerate(states)
    ]


def test_halts_of_a_simulator_that_slips_are_stops_and_the_slip_is_no_delay(replay, tmp_path):
    events = [Event("/events", EPOCH, "sim", "jaco simulated in real time"), guard(0, "passing")]
    for moment in 1000, 2000, 3000:
        events += [guard(moment, "halted", message=LOST), guard(moment + 10, "passing")]
    result = replay(write(tmp_path / "bag", [*slipping(swinging(400), [100, 200, 300]), *events]))
    audit, states = result["audit"], result["joint_states"]
    assert audit["stops"] == [
        {"time_s": second, "mode": "halted", "reason": LOST, "ended_by_itself": True} for second in (1, 2, 3)
    ]
    assert audit["brief_brakings"] == 0 and audit["delays_ms"]["stamp_to_recorder"] is None
    assert (states["gaps"], states["arrival_gaps"], states["longest_arrival_gap_ms"]) == (0, 3, 160)
    assert states["clock_slip_ms"] == 453 and "paused for 160 ms" in states["too_slow"][0]
    assert result["verdict"]["safe"]["answer"] == "partly" and "3 times" in result["verdict"]["safe"]["text"]


def test_a_halt_that_lasts_is_one_stop(replay, tmp_path):
    events = [guard(0, "passing"), guard(1000, "halted"), guard(1500, "halted", enabled=False)]
    (stop,) = replay(write(tmp_path / "bag", [*swinging(), *events]))["audit"]["stops"]
    assert (stop["time_s"], stop["ended_by_itself"]) == (1, False)


def test_a_delay_that_passes_is_no_slip(replay, tmp_path):
    states = list(swinging(400))
    states[200:208] = [
        replace(each, heard=states[208].heard - 8 + row) for row, each in enumerate(states[200:208])
    ]
    result = replay(write(tmp_path / "bag", states))
    assert result["joint_states"]["clock_slip_ms"] is None and result["joint_states"]["too_slow"] == []
    assert result["audit"]["delays_ms"]["stamp_to_recorder"]["max"] == pytest.approx(83)


@pytest.mark.parametrize(
    ("period", "late", "words"),
    [(100 * MS, 0, "it comes at 10 Hz"), (10 * MS, 77 * MS, "arrives 80 ms after")],
)
def test_feedback_that_the_guard_would_refuse_is_flagged(armscout, tmp_path, period, late, words):
    states = [replace(each, heard=each.heard + late) for each in swinging(50, period=period)]
    assert words in armscout("replay", write(tmp_path / "bag", states))[1]
