"""`armscout calibrate`: measurements of the hand in, and out a better model, if there is one."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from threadpoolctl import threadpool_limits

from armscout.analysis.geometry import MeasuredGeometry, measure_geometry
from armscout.analysis.result import Figures
from armscout.drafting.plain import is_model, open_robot, with_ball_as_hand
from armscout.exporting.calibrated import calibrated_file, require_same_format
from armscout.exporting.lerobot import open_calibration
from armscout.recordings.dataset.folder import is_dataset
from armscout.recordings.opening import read_data
from armscout.recordings.recording import Recording
from armscout.recordings.table.quantities import SOCKET
from armscout.recordings.table.table import Table
from armscout.reports.calibration.files import report_files
from armscout.reports.calibration.summary import verdict
from armscout.reports.saving import save_aside
from armscout_core.config.files import require_new_file
from armscout_core.description.profile import RobotProfile
from armscout_core.errors import InputError

REPORT, RESIDUALS = ".report.html", ".residuals.csv"  # in place of the model's suffix
AnyPath = str | PathLike[str]


def calibrate(
    data: AnyPath | Sequence[AnyPath],
    *,
    robot: AnyPath,
    out: AnyPath,
    hand: str | None = None,
    columns: str | None = None,
    socket_distance: float | None = None,
    topic: str | None = None,
    hand_topic: str | None = None,
    lerobot_calibration: AnyPath | None = None,
    servos: str | None = None,
) -> Figures:
    """Returns the fields of `--json`. Its `model` is None if the calibrated one was no better.

    With `lerobot_calibration`, `out` is a new such file, and is named by `calibration` in place of `model`.
    """
    paths, out = [Path(each) for each in ([data] if isinstance(data, str | PathLike) else data)], Path(out)
    if not paths:
        raise InputError("give at least one table or bag")
    with threadpool_limits(1):
        profile = open_robot(str(robot), hand)
        names = list(zip(profile.model_names, profile.joint_names, strict=True))
        old = open_calibration(lerobot_calibration, names, out, servos)
        _require_harmless(out, [*paths, Path(robot), Path(profile.model.file)])
        kind = "LeRobot" if old else require_same_format(out, profile)
        read = read_data(paths, profile, columns, topic, hand_topic)
        _require_measured_hand(read, paths[0])
        geometry = fitted(read, profile, socket_distance, may_choose_hand=is_model(str(robot)) and not hand)
    result = {"data": list(map(str, paths)), "model": None, "format": kind} | geometry.figures()
    files = {}
    found = geometry.calibration
    if old and not found.refusal:
        files[out], fields = old.corrected(found.encoder_offsets)
        result |= {"calibration": str(out)} | fields
    elif not found.refusal:
        written = calibrated_file(geometry.profile, found.chain, found.diagnosis, out)
        files[out] = written.text.encode()
        result |= {"model": str(out), "hand": written.hand, "warnings": geometry.warnings + written.warnings}
    result["verdict"] = verdict(result)
    page, table = (out.with_suffix(suffix) for suffix in (REPORT, RESIDUALS))
    files[page], files[table] = (text.encode(errors="replace") for text in report_files(result, geometry))
    require_new_file(out)  # still
    places = save_aside(files)
    return result | {"report": str(places[page]), "residuals": str(places[table])}


def fitted(
    data: Table | Recording, profile: RobotProfile, socket_distance: float | None, *, may_choose_hand: bool
) -> MeasuredGeometry:
    if may_choose_hand and isinstance(data, Table) and data.labels is not None and data.label_kind == SOCKET:
        profile = with_ball_as_hand(profile, data.angles, data.labels)
    return measure_geometry(data, profile, socket_distance)


def _require_measured_hand(data: Table | Recording, path: Path) -> None:
    if not is_dataset(path):
        return
    if (
        (data.hand.series is None)
        if isinstance(data, Recording)
        else (data.points is None and data.labels is None)
    ):
        raise InputError(
            f"cannot calibrate from {path}: angles and actions do not tell where the hand really was. "
            "If a feature has a tracked marker's x, y and z, add --columns 'xyz=FEATURE.*'. "
            "If the hand stayed in one socket during each episode, add --columns socket=episode_index"
        )


def _require_harmless(out: Path, inputs: list[Path]) -> None:
    """An earlier report may be replaced, unless it has become an input."""
    for given in filter(Path.exists, inputs):
        if given.is_dir() and out.resolve().is_relative_to(given.resolve()):
            kind = "dataset" if is_dataset(given) else "bag"
            raise InputError(f"--out lies in the {kind} {given}, which must not change")
        for own in [out, *(out.with_suffix(suffix) for suffix in (REPORT, RESIDUALS) if out.name)]:
            if own.exists() and own.samefile(given):
                raise InputError(f"--out would replace {given}, which is an input; choose another name")
    require_new_file(out)
