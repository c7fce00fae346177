"""The three answers that a replay's report opens with: is the arm well, did it do its task, was it safe."""

from armscout.analysis.limits import SHAPES
from armscout.analysis.result import Figures
from armscout.reports.report import at_most, counted
from armscout.reports.verdict import MOST_NAMED, answer, did_its_task, is_well


def verdict(result: Figures) -> Figures:
    return {"well": is_well(result), "task": _task(result["audit"]), "safe": _safe(result)}


def is_tolerated(row: Figures) -> bool:
    return bool(row["margin"] >= -row["tolerated"])


def violation(row: Figures) -> str:
    """For a limit that was passed."""
    limit, joint, unit, when = row["limit"], row["joint"], row["unit"], f"at {row['time_s']:.1f} s"
    excess = f"{-row['margin']:.2g} {unit}"
    if row["of"]:
        return f"{joint} reached {row['of'] - row['margin']:.4g} {unit} {when} (its limit is {row['of']:g})"
    if joint:
        return f"{joint} went {excess} outside the {limit} {when}"
    if limit == SHAPES:
        return f"the arm went {excess} into an obstacle or itself {when}"
    return f"the arm came {excess} inside its {limit} {when}"


def _task(audit: Figures) -> Figures:
    """Training episodes explore, so they are no score."""
    goals, scored = audit["goals"], audit["phases"].get("evaluation")
    reached, tried, texts = goals["reached"], goals["reached"] + goals["missed"], []
    if tried:
        texts.append(f"{reached:,} of {counted(tried, 'goal')} reached, as the controller reported")
    if scored:
        is_judged = scored["unjudged"] < scored["episodes"]
        successes = scored["successes" if is_judged else "reported_successes"]
        source = "by the joint states" if is_judged else "as the controller reported"
        texts.append(f"{successes:,} of {counted(scored['episodes'], 'evaluation target')} reached, {source}")
        reached, tried = reached + successes, tried + scored["episodes"]
    texts += [f"{counted(goals['refused'], 'goal')} refused"] * bool(goals["refused"])
    if not tried:
        only = (
            "it only trained or practised"
            if "training" in audit["phases"]
            else "the recording shows no finished goal"
        )
        return answer("unknown", "; ".join([only, *texts]))
    return did_its_task(reached, tried, "; ".join(texts))


def _safe(result: Figures) -> Figures:
    stops, rows = result["audit"]["stops"], result["limits"].get("closest")
    stopped = (
        f"the guard stopped it {counted(len(stops), 'time')}, "
        + "first at {time_s:.1f} s: {reason}".format_map(stops[0])
        if stops
        else ""
    )
    if passed := [violation(row) for row in rows or [] if not is_tolerated(row)]:
        return answer("no", "; ".join(filter(None, [*at_most(MOST_NAMED, passed), stopped])))
    if not rows:
        return answer("unknown", "; ".join(filter(None, ["the arm's limits are not known", stopped])))
    not_judged = result["limits"]["not_judged"]
    kept = "it kept to its limits" if not_judged else "it kept to the profile's limits"
    if any(row["margin"] < 0 for row in rows):
        kept += ", within the safety law's margins"
    left_out = f". Not judged: {'; '.join(not_judged)}" * bool(not_judged)
    if stopped:
        return answer("partly", f"{kept}, but {stopped}{left_out}")
    return answer("yes", kept + ", and the guard never stopped it" * (stops is not None) + left_out)
