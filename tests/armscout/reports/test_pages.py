"""The pages of a bag, a calibration and a run, in a real browser."""

import csv
import json
import os
import re
import shutil
from dataclasses import replace
from xml.sax.saxutils import quoteattr

import pytest
from playwright.sync_api import sync_playwright

from armscout.reports.saving import replace_report
from armscout_core.robot.faults import Fault
from rigs.bags import EPOCH, Event, Raw, swinging, write
from rigs.ordinary_motion import HAND_TOPIC, ordinary_motion
from rigs.tables import NAMES, random_angles, tracked, urdf, write_table

pytestmark = pytest.mark.xdist_group("recorded")  # so that one worker makes that bag, and one browser
MARKUP = "</title></td><script>document.title='run'</script><img src=x> $\\frac{ {{7*7}}"
LINK = "<a href=x><b>$x$</b></a>"
OPENING = ["What is wrong, and how sure that is", "Before and after", "What to do next"]
FORMULA = '=HYPERLINK("x"),\r\n@SUM(1)'


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if not (path or os.environ.get("CI")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def opened(browser, report):
    """The page, which must load nothing else, log no error, and show each plot."""
    page, noticed = browser.new_page(), []
    page.set_default_timeout(180_000)  # ms; the suite runs this at the lowest priority
    page.on("request", lambda request: request.url.startswith("data:") or noticed.append(request.url))
    page.on("console", lambda message: noticed.append(message.text))
    page.on("pageerror", lambda error: noticed.append(str(error)))
    page.goto(report.as_uri())
    if page.locator(".plot").count():
        page.wait_for_selector("body[data-drawn]")
    assert noticed == [report.as_uri()]
    assert page.evaluate(
        "[...document.querySelectorAll('.plot')].every(plot => plot.querySelector('.trace path'))"
    )
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return page


def time_shown(page, plot):
    return page.evaluate(f"document.getElementById('{plot}-plot').layout.xaxis.range")


@pytest.mark.slow
@pytest.mark.usefixtures("brief_drift")
def test_it_opens_with_the_verdict_and_its_plots_zoom_together(browser, replay, tmp_path):
    bag = write(
        tmp_path / "bag",
        ordinary_motion(
            [Fault(kind="encoder_offset", joint=2, size=0.1)], 1000, 30, feedback_rate=20, rough=False
        ),
    )
    replay(bag, "--hand-topic", HAND_TOPIC, "--out", "out")
    page = opened(browser, tmp_path / "out" / "report.html")
    assert page.locator("#verdict .badge").all_inner_texts()[:2] == ["No", "Unknown"]
    size = re.search(r"2's encoder reads ([\d.]+)°", page.inner_text("#verdict"))[1]
    assert float(size) == pytest.approx(5.73, abs=0.3) and "at 20 Hz" in page.inner_text("#flags")
    assert page.locator("#joints .badge").all_inner_texts()[1] == "faulty"
    assert page.locator("h2").all_inner_texts()[:3] == OPENING and "zero mark" in page.inner_text("#next")
    assert not page.locator("#policy, #following").count() and "needs a --policy" in page.text_content(
        "#missing"
    )
    path_length = "document.getElementById('path-plot').data[0].x.length"
    whole_path = page.evaluate(path_length)

    page.locator("#motion-plot").scroll_into_view_if_needed()
    area = page.locator("#motion-plot .nsewdrag").first.bounding_box()
    page.mouse.move(area["x"] + 0.2 * area["width"], area["y"] + 20)
    page.mouse.down()
    page.mouse.move(area["x"] + 0.4 * area["width"], area["y"] + 20, steps=4)
    page.mouse.up()
    page.wait_for_function(f"() => {path_length} < {whole_path / 4}")
    assert time_shown(page, "torques") == time_shown(page, "motion") == pytest.approx([6, 12], abs=0.2)
    page.locator("button", has_text="All of it").first.click()
    page.wait_for_function(f"() => {path_length} == {whole_path}")


@pytest.mark.slow
@pytest.mark.usefixtures("brief_drift")
@pytest.mark.release
def test_it_shows_the_episodes_and_the_policy(browser, recorded, replay, tmp_path, monkeypatch):
    monkeypatch.setattr("armscout.analysis.off_policy.TARGETS", 30)
    stale = tmp_path / "out" / "found_faults.yaml"
    replace_report(stale.parent, {stale.name: "- {kind: payload, size: 9}"}, [])
    result = replay(recorded.bag, "--policy", recorded.out, "--out", "out")
    page = opened(browser, tmp_path / "out" / "report.html")
    assert not stale.exists() or "9" not in stale.read_text()
    assert "10 of 10 evaluation targets reached" in page.inner_text("#verdict")
    assert all(page.locator(f"#{name}-plot").count() for name in ("distance", "episodes", "regression"))
    start, end = time_shown(page, "distance")
    assert end - start == pytest.approx(20) and start < result["audit"]["episodes"][-1]["start_s"] < end
    assert f"would reach {result['estimate']['success_rate']:.0%}" in page.inner_text("#summary")
    page.click("text=Each episode")
    assert page.locator("#episodes tr:visible").count() == 31
    assert page.locator("#drift tr").count() == 3
    with (tmp_path / "out" / "episodes.csv").open() as file:
        assert [int(row["steps"]) for row in csv.DictReader(file)] == [
            e["steps"] for e in result["audit"]["episodes"]
        ]


@pytest.mark.slow
def test_names_from_a_bag_stay_text(browser, replay, tmp_path):
    messages = [
        *(replace(state, topic=f"/{MARKUP}", name=[*"abcd", LINK, MARKUP]) for state in swinging()),
        Raw("/odd", EPOCH, f"odd/msg/{MARKUP}", b""),
        Event("/events", EPOCH, MARKUP, MARKUP, problem=True),
        Event("/events", EPOCH, FORMULA, f" {FORMULA}", problem=True),
    ]
    replay(write(tmp_path / "<b>bag", messages), "--out", "out")
    page = opened(browser, tmp_path / "out" / "report.html")
    assert page.locator("img, b, .plot text a").count() == 0 and "<b>bag" in page.title()
    assert page.locator("script:not([type='application/json'])").count() == 1
    assert LINK in page.locator("#motion-plot .annotation-text").all_text_contents()
    assert all(
        MARKUP in page.text_content(table) for table in ("#summary", "#incidents", "#topics", "#rates")
    )
    with (tmp_path / "out" / "events.csv").open(newline="") as file:
        last = list(csv.DictReader(file))[-1]
    assert last["event"].startswith("'=HYPERLINK") and last["message"].startswith("' =HYPERLINK")


@pytest.mark.release
def test_a_calibrations_page_shows_its_errors_and_keeps_names_as_text(browser, armscout, tmp_path):
    (tmp_path / "six.urdf").write_text(urdf().replace('"joint2"', quoteattr(LINK)))
    angles, table = random_angles(30), tmp_path / "=<img src=x>.csv"
    header = [NAMES[0], LINK, *NAMES[2:], "x", "y", "z"]
    write_table(table, header, angles, tracked(angles, offsets=[0, 0, 0.04, 0, 0, 0], noise=1e-4)[0])
    status, printed, _ = armscout("calibrate", table, "--robot", "six.urdf", "--out", "a.urdf", "--json")
    page = opened(browser, tmp_path / "a.report.html")
    assert status == 0 and "Is the model better?" in page.inner_text("#verdict")
    assert f"{1000 * json.loads(printed)['error_before_m']['mean']:.2f}" in page.inner_text("#spread")
    assert page.locator("h2").all_inner_texts()[:3] == OPENING and "Use a.urdf" in page.inner_text("#next")
    assert LINK in page.inner_text("#frames") and table.name in page.inner_text("#worst")
    assert page.locator("img, #frames a, .xtitle a").count() == 0
    assert (tmp_path / "a.residuals.csv").read_text().splitlines()[1].startswith("1,'=<img")


@pytest.mark.release
def test_a_runs_page_opens_as_the_others_do_and_fits_a_phone(browser, relearned):
    page = opened(browser, relearned("[{kind: encoder_offset, joint: 2, size: 0.2}]") / "report.html")
    assert page.locator("h2").all_inner_texts()[:3] == OPENING
    assert page.locator("#verdict .badge").all_inner_texts() == ["No", "Yes", "Unknown"]
    assert "In the simulator: joint 2's encoder reads 11.5° low" in page.inner_text("#faults")
    before, after = (bar.bounding_box()["width"] for bar in page.locator(".bar").all())
    assert after < before / 10
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate(
        "document.documentElement.scrollWidth <= innerWidth && document.images[0].naturalWidth"
    )
