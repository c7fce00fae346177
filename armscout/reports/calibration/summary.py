"""A calibration's result in a few sentences, for the terminal and the top of its report."""

import math
from operator import itemgetter

from armscout.analysis.result import Figures
from armscout.reports.replay.summary import findings_of_diagnosis
from armscout.reports.report import Report, counted, millimetres
from armscout.reports.verdict import answer, answers, is_well

FILES = {"Model": "model", "Report": "report", "Residuals": "residuals"}
LEAST_DELAY = 0.0005  # s that are worth a word


def verdict(result: Figures) -> Figures:
    before, after = result["error_before_m"], result["error_after_m"]
    if problem := result["refusal"]:
        better = answer("no", f"{problem}. No model was written")
    else:
        change = f"from {millimetres(before['mean'])} to {millimetres(after['mean'])}"
        error = "distance from the planes" if result.get("planes") else "error"
        better = answer("yes", f"on poses that it did not fit, the mean {error} falls {change}")
    return {"better": better, "well": is_well(result, "its geometry")}


def calibration_report(result: Figures) -> Report:
    written = {label: [result[key]] for label, key in FILES.items() if result.get(key)}
    title = f"{_names(result['data'])}: {result['robot']}"
    return Report(title, _rows(result) | written, answers(result))


def _rows(result: Figures) -> dict[str, list[str]]:
    """Only those that have something to say."""
    rows = {"Data": [_data(result)], "Error": _errors(result)}
    if result["diagnosis_problem"]:  # all else would be read from a fit that means nothing
        return {label: lines for label, lines in rows.items() if lines}
    rows |= {
        "Corrected": [_corrected(result["frames"])] * bool(result.get("model")),
        "Tracker": _tracker(result),
    }
    rows |= findings_of_diagnosis(result)
    rows["Add poses"] = [f"{each['text']}. So {each['settled_by']}" for each in result["poses_to_add"]]
    return {label: lines for label, lines in rows.items() if lines}


def _names(paths: list[str]) -> str:
    return paths[0] + f" and {counted(len(paths) - 1, 'more file')}" * (len(paths) > 1)


def _data(result: Figures) -> str:
    sockets, strays = result["sockets"], result["strays"]
    measured = f"with {result['hand']} in {counted(len(sockets), 'socket')}" if sockets else "of the hand"
    if planes := result["planes"]:
        measured = f"with {result['hand']} on {counted(len(planes), 'plane')}"
    left_out = f", of which the fit left out {counted(strays, 'stray')}" * bool(strays)
    return f"{counted(result['poses'], 'pose')} {measured}{left_out}"


def _errors(result: Figures) -> list[str]:
    return [
        f"{when + ':':<7} {millimetres(errors['mean'])} on average, and {millimetres(errors['max'])} at most"
        for when in ("before", "after")
        if (errors := result[f"error_{when}_m"])
    ]


def _corrected(frames: list[Figures]) -> str:
    turned, shifted = (max(frames, key=itemgetter(key)) for key in ("turn_rad", "shift_m"))
    turn = f"{math.degrees(turned['turn_rad']):.2f}° ({turned['joint']})"
    return f"the joints' frames, by up to {turn} and {millimetres(shifted['shift_m'])} ({shifted['joint']})"


def _tracker(result: Figures) -> list[str]:
    if (tracker := result["tracker"]) is None:
        return []

    def place(metres: list[float]) -> str:
        return f"({', '.join(f'{round(1000 * each, 1) + 0.0:.1f}' for each in metres)}) mm"

    delay = tracker["delay_s"]
    return [
        f"its origin is at {place(tracker['position_m'])} in the base frame",
        f"it reads {tracker['scale']:.4f} times the model's lengths",
        f"its marker is at {place(tracker['marker_m'])} from the hand",
        *[f"its readings are {1000 * abs(delay):.0f} ms {'late' if delay > 0 else 'early'}"]
        * (abs(delay) > LEAST_DELAY),
    ]
