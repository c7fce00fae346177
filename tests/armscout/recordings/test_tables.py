"""A table gives the numbers that were written to it, however it was saved, or one message with the cause."""

import io
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from armscout.drafting.plain import open_robot
from armscout.recordings.opening import read_data
from armscout.recordings.table import csv_file
from armscout.recordings.table.reader import read_tables
from armscout_core.errors import InputError
from rigs.tables import NAMES, random_angles, tracked, urdf, write_table

HEADER = [*NAMES, "x", "y", "z"]
ANGLES = random_angles(20)
POINTS, QUATERNIONS = tracked(ANGLES)
SECONDS = 100 + np.arange(200) / 100
SWING = 0.5 + 0.4 * np.sin(SECONDS[:, None] * np.arange(1, 7) / 2)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.fixture(scope="module")
def profile(folder):
    (folder / "six.urdf").write_text(urdf())
    return open_robot(str(folder / "six.urdf"))


@pytest.fixture(scope="module")
def read(folder, profile):
    def read(text, columns=None):
        (path := folder / "a [1]*.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_tables([path], profile, columns)

    return read


def text_of(header=HEADER, *columns):
    np.savetxt(text := io.StringIO(), np.column_stack(columns or (ANGLES, POINTS)), "%.12g", ",")
    return (",".join(header) + "\n") * bool(header) + text.getvalue()


def with_line(number, change, text=None):
    lines = (text or text_of()).splitlines()
    lines[number - 1] = ",".join(change(lines[number - 1].split(",")))
    return "\n".join(lines)


def assert_holds_the_poses(table, rows=slice(None)):
    np.testing.assert_allclose(table.angles, ANGLES[rows], atol=1e-9)
    np.testing.assert_allclose(table.points, POINTS[rows], atol=1e-9)


@pytest.mark.slow
@settings(max_examples=30)
@given(
    marks=st.sampled_from(
        [(",", "."), (";", ","), (";", "."), ("\t", ","), ("|", "."), (", ", "."), ("  ", ".")]
    ),
    order=st.permutations(range(10)),
    start=st.sampled_from(["", "\ufeff", "Run 3, by Ann; day 2\n\n", "# "]),
    end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    quote=st.sampled_from(["", '"']),
    case=st.sampled_from([str, str.upper]),
)
def test_any_dialect_and_order_give_the_same_poses(read, marks, order, start, end, quote, case):
    rows = [[*line.split(","), "note"] for line in case(text_of()).splitlines()]
    quote *= start != "# "
    lines = (
        marks[0].join(quote + row[each].replace(".", marks[1]) + quote for each in order) for row in rows
    )
    table = read(start + end.join(lines))
    assert_holds_the_poses(table)
    assert (table.warnings, table.unused) == ([], ["note"])


@pytest.mark.slow
@settings(max_examples=40)
@given(st.integers(0, 400), st.integers(0, 30), st.text('0123456789.,;"\n\t -ex\0é', max_size=6))
def test_a_damaged_file_is_read_or_refused(read, start, length, junk):
    text = text_of()
    try:
        table = read(text[:start] + junk + text[start + length :])
    except InputError as error:
        assert "\n" not in str(error)
    else:
        np.testing.assert_allclose(table.angles[-10:], ANGLES[-10:], atol=1e-9)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        (HEADER, "joints:deg,xyz:mm"),
        ([*(f"{name} (deg)" for name in NAMES), "X [mm]", "y_mm", "z mm"], None),
        ([*HEADER[:-1], "z\n" + ",".join(["°"] * 6 + ["mm"] * 3)], None),
        ([*(f"q{each}" for each in range(6)), "a:x", "a:y", "a:z"], "joints=q?:deg, xyz=a:?:mm"),
        ([*"abcdef", "px", "py", "pz"], "joints=a:deg,x=px:mm,y=8:mm,z=pz:0.001"),
        ([], "joints:deg,x:mm,y:mm,z:mm"),
        ([], "xyz=7:mm,joints=1:deg"),
    ],
)
def test_other_titles_and_units(read, header, columns):
    assert_holds_the_poses(read(text_of(header, np.degrees(ANGLES), 1000 * POINTS), columns))


@pytest.mark.parametrize("axes", ["xyz", "XYZ"])
def test_each_form_of_an_orientation_gives_its_quaternion(read, axes):
    euler = Rotation.from_quat(QUATERNIONS).as_euler(axes, degrees=True)
    for titles, values, columns in ("qx qy qz qw", QUATERNIONS, None), ("rx ry rz", euler, "rpy=r?:deg"):
        found = read(text_of(HEADER + titles.split(), ANGLES, POINTS, values), columns).quaternions
        np.testing.assert_allclose(np.abs((found * QUATERNIONS[:, [3, 0, 1, 2]]).sum(axis=1)), 1)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda cells: ["0"] * 9, "every angle is zero"),
        (lambda cells: [*cells[:6], "0", "0", "0"], "hidden marker"),
        (lambda cells: [*cells[:7], "", cells[8]], "y is empty"),
        (lambda cells: ["n/a", *cells[1:]], "joint1 is 'n/a'"),
        (lambda cells: ["inf", *cells[1:]], "not finite"),
        (lambda cells: ["170", *cells[1:]], "far beyond"),
        (lambda cells: cells[:4], "has 4 cells"),
        (lambda cells: ["1", *cells], "has 10 cells"),
        (lambda cells: HEADER, "joint1 is 'joint1'"),
        (lambda cells: text_of().splitlines()[1].split(","), "repeat others"),
    ],
)
def test_a_bad_row_is_left_out_and_named(read, change, reason):
    table = read(with_line(16, change))
    assert_holds_the_poses(table, np.arange(20) != 14)
    [warning] = table.warnings
    assert "line 16" in warning and reason in warning


@pytest.mark.parametrize(
    ("text", "columns", "cause"),
    [
        (text_of(HEADER, np.degrees(ANGLES), POINTS), None, "--columns joints:deg"),
        (text_of(HEADER, ANGLES * [1, 1, 57.3, 1, 1, 1], POINTS), None, "--columns joint3:deg"),
        (text_of(HEADER, ANGLES, 1000 * POINTS), None, "--columns xyz:mm"),
        (text_of(HEADER, ANGLES, POINTS / 0.0254), None, "--columns xyz:in"),
        (text_of(), "xyz:mm", "Check the unit"),
        (text_of([*HEADER, "roll", "pitch", "yaw"], ANGLES, POINTS, 90 * ANGLES[:, :3]), None, "rpy:deg"),
        (text_of(HEADER[1:], ANGLES[:, 1:], POINTS), None, "no column for joint1"),
        (text_of(HEADER[:-1], ANGLES, POINTS[:, :2]), None, "no column for z"),
        (text_of([*HEADER, "x"], ANGLES, POINTS, POINTS[:, 0]), None, "columns 7 and 10 are both x"),
        (text_of([*NAMES, "plane", "socket"], ANGLES, np.ones((20, 2))), None, "both sockets and planes"),
        (text_of([*HEADER, "plane"], ANGLES, POINTS, np.ones(20)), None, "both planes and"),
        (text_of([*HEADER, "socket"], ANGLES, POINTS, np.ones(20)), None, "both sockets and"),
        (text_of([]), None, "no header, and 9 columns for 6 joints"),
        (text_of([]), "joints,joints.effort", "needs column 12"),
        (text_of(), "x=y,y=y", "cannot be both"),
        (text_of(), "x=px", "no such column"),
        (text_of(), "joint:deg", "Did you mean"),
        (text_of(), "x:deg", "unknown unit 'deg'"),
        (text_of(), "joints:1/2", "one factor or 6"),
        (text_of().replace("z", "z (furlong)"), None, "unknown unit 'furlong'"),
        (with_line(5, lambda cells: [*cells[:8], '"1,234"']), None, "'1,234' in line 5"),
        (with_line(5, lambda cells: ['"', *cells]), None, "line 5"),
        (text_of(HEADER, 0 * ANGLES, 0 * POINTS), None, "every angle is zero"),
        (",".join(HEADER), None, "no rows"),
        ("\n", None, "is empty"),
        (text_of().encode("utf-16"), None, "UTF-8"),
    ],
    ids=lambda each: each if isinstance(each, str) and len(each) < 40 else "",
)
def test_one_message_names_the_cause(read, text, columns, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read(text, columns)


def test_the_limit_counts_the_rows_of_all_files(tmp_path, profile, monkeypatch):
    monkeypatch.setattr(csv_file, "MAX_ROWS", 20)
    paths = [write_table(tmp_path / name, HEADER, ANGLES, POINTS) for name in ("a.csv", "b.csv")]
    assert len(read_tables(paths[:1], profile)) == 20
    with pytest.raises(InputError, match=r"b\.csv takes the rows past the limit of 20"):
        read_tables(paths, profile)


def test_a_column_without_values_is_absent(read):
    table = read(text_of().replace("\n", ",,\n").replace("z,,", "z,socket,time"))
    assert_holds_the_poses(table)
    assert (table.labels, table.seconds, table.warnings) == (None, None, [])


def test_a_socket_of_one_pose_is_left_out(tmp_path, profile):
    labels = ["Total", *["a b"] * 18, "a\xa0b "]
    table = read_tables([write_table(tmp_path / "a.csv", ["socket", *NAMES], labels, ANGLES)], profile)
    assert (table.label_names, table.labels.tolist()) == (
        ["a b"],
        [0] * 19,
    ) and "'Total'" in table.warnings[0]


def test_a_label_holds_across_files_and_a_bare_file_is_one_socket(tmp_path, profile):
    halves = ANGLES[:10], ANGLES[10:]
    labels = ["left", "#2"] * 5, ["#2", "=3"] * 5
    paths = [write_table(tmp_path / f"{n}.csv", ["socket", *NAMES], labels[n], halves[n]) for n in (0, 1)]
    table = read_tables(paths, profile)
    assert [table.label_names[each] for each in table.labels] == [*labels[0], *labels[1]]
    table = read_tables([write_table(tmp_path / f"hole_{n}.csv", [], halves[n]) for n in (0, 1)], profile)
    assert table.labels.tolist() == [0] * 10 + [1] * 10 and table.place(12).endswith("hole_1.csv, line 3")
    np.testing.assert_array_equal(table.angles, ANGLES)


@pytest.mark.parametrize(
    ("times", "why"),
    [
        (np.full(20, 2e13), "hardly ever changes"),
        (np.arange(20) * 7, "7 s apart"),
        (np.arange(20) / 10, "jump"),
    ],
)
def test_poses_with_a_time_are_no_motion(read, times, why):
    table = read(text_of(["time", *HEADER], times, ANGLES, POINTS))
    assert table.seconds is None and why in table.warnings[0]
    assert_holds_the_poses(table)


def test_a_motion_becomes_a_recording(tmp_path, profile):
    velocities, efforts = np.gradient(SWING, SECONDS, axis=0), 3 * SWING
    rows = np.column_stack(
        [1000 * SECONDS, SWING, velocities, efforts, SWING + 0.01, tracked(SWING)[0], SECONDS]
    )
    rows[1::2, 25:28], rows[50, 1:] = np.nan, 0
    path = write_table(tmp_path / "log.csv", [], rows[[1, 0, 0, *range(2, 200)]])
    columns = "time:ms,joints,joints.velocity,joints.effort:1/2/3/4/5/6,joints.command,xyz"
    recording, kept = read_data([path], profile, columns), np.arange(200) != 50
    np.testing.assert_allclose(recording.seconds(recording.states.stamps), SECONDS[kept] - 100, atol=1e-8)
    expected = np.stack([SWING, velocities, efforts * np.arange(1, 7)], axis=1)
    np.testing.assert_allclose(recording.states.values, expected[kept])
    np.testing.assert_allclose(recording.reference.values, SWING[kept] + 0.01)
    np.testing.assert_allclose(recording.hand.series.values[:, :3], tracked(SWING)[0][::2][kept[::2]])
    assert not recording.hand.is_in_base and len(recording.warnings) == 2


def test_two_motions_in_one_file_are_not_shuffled_together(read):
    text = text_of(["time", *NAMES], np.append(SECONDS, SECONDS + 0.005), np.vstack([SWING, SWING + 0.2]))
    with pytest.raises(InputError, match="line 202: the time starts again"):
        read(text)


def test_a_rail_that_moves_is_refused(tmp_path):
    (model := tmp_path / "rail.urdf").write_text(
        urdf().replace('"mount" type="fixed"', '"mount" type="prismatic"')
    )
    profile, header = open_robot(str(model)), [*HEADER, "mount", "slide"]
    still = write_table(tmp_path / "a.csv", header, ANGLES, POINTS, np.ones(20), ANGLES[:, 0])
    assert_holds_the_poses(read_tables([still], profile))
    with pytest.raises(InputError, match="mount moves"):
        read_tables([write_table(still, header, ANGLES, POINTS, ANGLES[:, :2])], profile)
