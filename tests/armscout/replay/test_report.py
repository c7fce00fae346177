"""The report, in a real browser."""

import csv
import os
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from rigs.bags import EPOCH, Event, Raw, swinging, write

MARKUP = "</title></td><script>document.title='run'</script><img src=x> $\\frac{ {{7*7}}"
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
    page.on("request", lambda request: noticed.append(request.url))
    page.on("console", lambda message: noticed.append(message.text))
    page.goto(report.as_uri())
    assert noticed == [report.as_uri()]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 500 && image.alt)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return page


def test_it_shows_all_four_evaluations(browser, recorded, replay, tmp_path):
    result = replay(recorded.bag, "--policy", recorded.out, "--out", "out")
    page = opened(browser, tmp_path / "out" / "report.html")
    assert page.locator("img").count() == 6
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
        *(replace(state, topic=f"/{MARKUP}", name=[*"abcde", MARKUP]) for state in swinging()),
        Raw("/odd", EPOCH, f"odd/msg/{MARKUP}", b""),
        Event("/events", EPOCH, MARKUP, MARKUP, problem=True),
        Event("/events", EPOCH, FORMULA, f" {FORMULA}", problem=True),
    ]
    replay(write(tmp_path / "<b>bag", messages), "--out", "out")
    page = opened(browser, tmp_path / "out" / "report.html")
    assert page.locator("script, b").count() == 0 and "<b>bag" in page.title()
    assert all(MARKUP in page.inner_text(table) for table in ("#summary", "#incidents", "#topics", "#rates"))
    with (tmp_path / "out" / "events.csv").open(newline="") as file:
        last = list(csv.DictReader(file))[-1]
    assert last["event"].startswith("'=HYPERLINK") and last["message"].startswith("' =HYPERLINK")
