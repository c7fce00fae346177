"""A replay's result in a few sentences, for the terminal and the top of the report."""

from math import degrees

from armscout.analysis.result import Figures
from armscout.reports.replay.verdict import is_tolerated, violation
from armscout.reports.report import Report, at_most, counted
from armscout.reports.verdict import MOST_NAMED, answers, found_faults

MAX_LISTED = 5
ONLY_IN_BAGS = "Delay", "Episodes", "Guard stops", "Drift", "Regression", "Estimate"
NO_BASELINE, NOT_GIVEN = "it needs a --baseline", "not given: "


def replay_report(result: Figures) -> Report:
    rows = findings(result) | summary(result) | ({"Report": [result["report"]]} if result["report"] else {})
    return Report(_title(result), rows, answers(result))


def _title(result: Figures) -> str:
    runs = [
        f"{run['agent']} on {run['task']}, locked: {','.join(map(str, run['locked'])) or 'none'}"
        for run in result["runs"]
    ]
    return f"{result['bag']}: {'; then '.join(dict.fromkeys(runs)) or result['robot'] or 'an unknown robot'}"


def findings(result: Figures) -> dict[str, list[str]]:
    """Only the rows that have something to say."""
    rows = {
        "Changes": [] if result["baseline"].get("missing") == NO_BASELINE else _changes(result["baseline"]),
        **findings_of_diagnosis(result),
        "Too slow": [
            f"this feedback will not do for deployment: {each}"
            for each in result["joint_states"]["too_slow"] or []
        ],
    }
    return {label: lines for label, lines in rows.items() if lines}


def findings_of_diagnosis(result: Figures) -> dict[str, list[str]]:
    faults = list(map(str, found_faults(result)))
    rows = {
        "Faults": faults * (len(faults) > MOST_NAMED),  # or else the verdict has them all
        "Notes": result["diagnosis_notes"],
        "Open": [f"{each['text']}. To settle it, {each['settled_by']}" for each in result["open_questions"]],
    }
    return {label: lines for label, lines in rows.items() if lines}


def summary(result: Figures) -> dict[str, list[str]]:
    audit = result["audit"]
    rows = {
        "Joint states": _states(result["joint_states"]),
        "Delay": _delay(audit["delays_ms"], result["joint_states"]["clock_slip_ms"]),
        "Episodes": _episodes(audit),
        "Guard stops": _stops(audit),
        "Never moved": [", ".join(audit["never_moved"]) or "every joint moved"],
    } | ({} if "missing" in result["servos"] else {"Servos": _servos(result["servos"])})
    for label, part, describe in [
        ("Limits", result["limits"], _limits),
        ("Efforts", result["efforts"], _efforts),
        ("Drift", result["drift"], _drift),
        ("Matched simulator", result["matched_simulator"], _match),
        ("Regression", result["regression"], _regression),
        ("Estimate", result["estimate"], _estimate),
    ]:
        rows[label] = [NOT_GIVEN + part["missing"]] if "missing" in part else describe(part)
    is_table = result["joint_states"]["topic"] is None
    return {label: lines for label, lines in rows.items() if not (is_table and label in ONLY_IN_BAGS)}


def _states(states: Figures) -> list[str]:
    kinds = (kind for kind in ("out_of_order", "repeated", "malformed") if states[kind])
    flaws = "".join(f"; {states[kind]:,} {kind.replace('_', ' ')}" for kind in kinds)
    arrivals = "gaps in their arrival: {arrival_gaps}; at most {longest_arrival_gap_ms:.0f} ms between two"
    return [
        "{count:,} at {rate_hz:.1f} Hz over {duration_s:.1f} s".format_map(states)
        + f", on {states['topic']}" * bool(states["topic"]),
        "gaps in their stamps: {gaps}; at most {longest_gap_ms:.0f} ms between two".format_map(states)
        + flaws,
        *([] if states["arrival_gaps"] is None else [arrivals.format_map(states)]),
    ]


def _delay(delays: Figures, slip: float | None) -> list[str]:
    spread = "{median:.1f} ms at the median, {p99:.1f} ms at the 99th percentile"
    lines = [f"{name.replace('_', ' ')}: {spread.format_map(ms)}" for name, ms in delays.items() if ms]
    if slip:
        apart = f"{abs(slip):,.0f} ms {'behind' if slip > 0 else 'ahead of'}"
        lines.append(f"the stamps' clock slipped {apart} the recorder's, so their age is not a delay")
    return lines or ["unknown: the stamps are not on the recorder's clock, and there are no torques"]


def _episodes(audit: Figures) -> list[str]:
    lines = []
    for name, phase in audit["phases"].items():
        text = f"{name}: {phase['successes']} of {phase['episodes']} reached their goal"
        if phase["unjudged"] == phase["episodes"]:
            text = f"{name}: {phase['episodes']}, which the joint states cannot judge"
        if phase["successes"]:
            text += f", in {phase['median_time_to_goal_s']:.1f} s at the median"
        if phase["reported_successes"] != phase["successes"]:
            text += f"; the controller reported {phase['reported_successes']}"
        lines.append(text)
    if audit["unfinished_episodes"]:
        lines.append(f"{audit['unfinished_episodes']} cut short, or only partly in the bag")
    return lines or ["none: the bag has no episode events"]


def _stops(audit: Figures) -> list[str]:
    if audit["stops"] is None:
        return ["unknown: the bag has no guard events"]
    stops = [
        f"at {stop['time_s']:.1f} s, {stop['reason']}" + " (it went on by itself)" * stop["ended_by_itself"]
        for stop in audit["stops"]
    ]
    brakings = f"{counted(audit['brief_brakings'], 'brief braking')} for late requests"
    return (at_most(MAX_LISTED, stops) or ["none"]) + [brakings] * bool(audit["brief_brakings"])


def _limits(limits: Figures) -> list[str]:
    passed = sorted((row for row in limits["closest"] if row["margin"] < 0), key=is_tolerated)
    lines = [violation(row) + ", which the safety law allows" * is_tolerated(row) for row in passed]
    return (at_most(MAX_LISTED, lines) or ["none was exceeded"]) + [
        f"not judged: {each}" for each in limits["not_judged"]
    ]


def _changes(baseline: Figures) -> list[str]:
    if "missing" in baseline:
        return [NOT_GIVEN + baseline["missing"]]
    lines = [each["text"] for each in baseline["changes"]] or ["none was found"]
    lines += baseline["notes"]
    if errors := baseline["errors_nm"]:
        text = "the baseline predicts the torques to {baseline:.2f} N·m (RMS), and the model to {model:.2f}"
        lines.append(text.format_map(errors))
    return lines + [f"not compared: {each}" for each in baseline["not_compared"]]


def _servos(servos: Figures) -> list[str]:
    return [f"the joints follow their commands {1000 * servos['delay_s']:.0f} ms late"] + [
        f"{row['joint']} sags by up to {degrees(row['sag_rad']):.1f}°, "
        f"and has {degrees(row['play_rad']):.1f}° of play"
        for row in servos["joints"]
    ]


def _efforts(efforts: Figures) -> list[str]:
    lines = [
        "a fit to the first {tested_from_s:.0f} s predicts the rest to {fitted:.2f} N·m (RMS)",
        "the nominal model is off by {model:.2f} N·m, or {model_with_offset:.2f} with constant offsets",
    ]
    return [line.format_map(efforts | efforts["errors_nm"]) for line in lines]


def _match(match: Figures) -> list[str]:
    lines = [
        "fitted to the first {tested_from_s:.0f} s, it drifts {drift_after_rad:.4f} rad in 1 s on the rest",
        "the nominal model drifts {drift_before_rad:.4f} rad there",
    ]
    return [line.format_map(match) for line in lines]


def _regression(compared: Figures) -> list[str]:
    lines = ["{same:,} of {decisions:,} actions are the same, which says nothing of success"]
    if compared["first_difference_s"] is not None:
        lines.append("the first that differs is at {first_difference_s:.1f} s")
    if compared["passed"] is not None:
        verdict = "passed" if compared["passed"] else "FAILED"
        lines.append(verdict + ": {agreement:.2%} agree, and {min_agreement:.2%} must")
    return [line.format_map(compared) for line in lines]


def _drift(drift: Figures) -> list[str]:
    worst = max(drift["joints"], key=lambda joint: joint["error"][-1])
    return [
        f"at most {worst['error'][-1]:.4f} rad after {drift['horizons_s'][-1]:g} s, on {worst['joint']}, "
        f"which moved {worst['motion'][-1]:.3f} rad (RMS)"
    ]


def _estimate(estimate: Figures) -> list[str]:
    lines = [
        "the policy would reach {success_rate:.0%} of unseen targets "
        "(95% interval {interval[0]:.0%} to {interval[1]:.0%}); chance {chance_rate:.0%}",
        "fitted to {steps:,} recorded steps, which cover {coverage:.0%} of the policy's",
    ]
    return [line.format_map(estimate) for line in lines]
