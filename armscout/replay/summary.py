"""A replay's result in a few sentences, for the terminal and the top of the report."""

from typing import Any

from armscout_core.errors import printable

Figures = dict[str, Any]
MAX_LISTED = 5


def as_text(result: Figures) -> str:
    rows = summary(result) | ({"Report": [result["report"]]} if result["report"] else {})
    lines = [
        f"  {label * (index == 0):<13} {text}"
        for label, texts in rows.items()
        for index, text in enumerate(texts)
    ]
    return "\n".join(map(printable, [title(result), *lines]))


def title(result: Figures) -> str:
    runs = [
        f"{run['agent']} on {run['task']}, locked: {','.join(map(str, run['locked'])) or 'none'}"
        for run in result["runs"]
    ]
    return f"{result['bag']}: {'; then '.join(dict.fromkeys(runs)) or result['robot'] or 'an unknown robot'}"


def summary(result: Figures) -> dict[str, list[str]]:
    audit = result["audit"]
    rows = {
        "Joint states": _states(result["joint_states"]),
        "Delay": _delay(audit["delays_ms"]),
        "Episodes": _episodes(audit),
        "Guard stops": _stops(audit),
        "Never moved": [", ".join(audit["never_moved"]) or "every joint moved"],
    }
    for label, describe in {
        "Limits": _limits,
        "Regression": _regression,
        "Drift": _drift,
        "Estimate": _estimate,
    }.items():
        part = result[label.lower()]
        rows[label] = [f"not given: {part['missing']}"] if "missing" in part else describe(part)
    return rows


def _states(states: Figures) -> list[str]:
    kinds = (kind for kind in ("out_of_order", "repeated", "malformed") if states[kind])
    flaws = "".join(f"; {states[kind]:,} {kind.replace('_', ' ')}" for kind in kinds)
    return [
        "{count:,} at {rate_hz:.1f} Hz over {duration_s:.1f} s, on {topic}".format_map(states),
        "gaps: {gaps}; at most {longest_gap_ms:.0f} ms between two".format_map(states) + flaws,
    ]


def _delay(delays: Figures) -> list[str]:
    spread = "{median:.1f} ms at the median, {p99:.1f} ms at the 99th percentile"
    lines = [f"{name.replace('_', ' ')}: {spread.format_map(ms)}" for name, ms in delays.items() if ms]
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
    lines = _first([f"at {stop['time_s']:.1f} s, {stop['reason']}" for stop in audit["stops"]]) or ["none"]
    return lines + [f"{audit['brief_brakings']} brief brakings for late messages"] * bool(
        audit["brief_brakings"]
    )


def _limits(limits: Figures) -> list[str]:
    lines = []
    for row in (row for row in limits["closest"] if row["margin"] < 0):
        limit = f"{row['limit']} of {row['joint']}" if row["joint"] else row["limit"]
        value = f" its {row['of']:g}" if row["of"] else ""
        lines.append(f"{limit}: {-row['margin']:.2g} {row['unit']} beyond{value}, at {row['time_s']:.1f} s")
    return _first(lines) or ["none was exceeded"]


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


def _first(lines: list[str]) -> list[str]:
    return lines[:MAX_LISTED] + [f"and {len(lines) - MAX_LISTED} more"] * (len(lines) > MAX_LISTED)
