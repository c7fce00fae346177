"""The live page in a real browser. The graphs run in lock-step, which drawing in software cannot upset."""

import os
import re
import shutil

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from armscout_core.config.files import shipped_config
from rigs.browser import (
    PATIENCE,
    PHONE,
    Served,
    chromium,
    drawn,
    in_view,
    open_page,
    wait_until_live,
)
from rigs.waiting import wait_until
from sim.envs.button_env import ButtonEnv

pytestmark = [pytest.mark.release, pytest.mark.lockstep, pytest.mark.xdist_group("page")]
MARKUP = "<img src=x onerror=alert(1)><b>arm</b>"
FRAME_SECONDS = 1.0
SCOUT = ["--task=jaco-recover", "--sensing=tracker", "--practice-seconds=20", "--autoplay=false"]
# Where the tab shows a point of the goal's frame, in pixels.
ON_SCREEN = """point => {
  const { camera, canvas, nodeRefFromName } = __viserMutable, goal = nodeRefFromName["/cell/dragged"];
  const seen = goal.localToWorld(goal.position.clone().fromArray(point)).project(camera);
  const frame = frameElement.getBoundingClientRect();
  return [frame.x + canvas.clientWidth * (1 + seen.x) / 2, frame.y + canvas.clientHeight * (1 - seen.y) / 2];
}"""


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") or os.environ.get("CI")):
        pytest.skip("needs chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def opened(browser):
    """Gives a live page, which must raise no error and load nothing from elsewhere."""
    pages, errors = [], []

    def opened(address, **options):
        pages.append(page := open_page(browser, address, frame_seconds=FRAME_SECONDS, **options))
        page.on("pageerror", errors.append)
        page.on("dialog", errors.append)
        page.on(
            "request", lambda sent: sent.url.startswith((address, "blob:", "data:")) or errors.append(sent)
        )
        wait_until_live(page)
        return page

    yield opened
    for page in pages:
        page.close()
    assert errors == []


def read(page, selector, pattern):
    expect(page.locator(selector)).to_contain_text(
        re.compile(pattern), timeout=1000 * PATIENCE, use_inner_text=True
    )


def type_goal(page, position):
    for field, value in zip(page.locator("#goal input").all(), position, strict=True):
        field.fill(str(value))
        field.press("Tab")


def drag_goal_up(page, metres):
    """By its upright arrow."""
    grip, end = (page.frames[1].evaluate(ON_SCREEN, [0, 0, 0.1 + up]) for up in (0, metres))
    page.mouse.move(*grip)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def wait_until_drawn_at(page, name, place, within):
    def is_there():
        return np.linalg.norm(np.subtract(drawn(page).get(f"/cell/{name}", np.inf), place)) < within

    wait_until(is_there, PATIENCE, lambda: page.wait_for_timeout(200))


def test_send_a_goal_stop_break_the_arm_and_read_the_diagnosis(opened, domain, tmp_path):
    with Served(tmp_path, domain, "up", *SCOUT, "--faults=none", "--lockstep", "--port=0") as up:
        page = opened(up.address)
        read(page, "#diagnosis", "No fault found")

        type_goal(page, [0.9, -0.9, 1.0])
        read(page, "#verdict", "^Would be refused")
        type_goal(page, [0.2, -0.4, 0.25])
        wait_until_drawn_at(page, "dragged", [0.2, -0.4, 0.25], 0.001)
        drag_goal_up(page, 0.1)
        expect(page.locator("#goal input").last).to_have_value(
            re.compile(r"^0\.3[3-6]"), timeout=1000 * PATIENCE
        )
        read(page, "#verdict", "^Would be reached")
        page.click("#send")
        read(page, "#verdict", "^Reached")
        wait_until_drawn_at(page, "true hand", [0.2, -0.4, 0.35], 0.03)

        page.click("#stop")
        read(page, "#guard", "Stopped")
        page.click("#send")
        read(page, "#verdict", "^Refused")
        page.click("#resume")
        read(page, "#guard", "Running")

        [fault] = page.locator("#menu option", has_text="joint 3's encoder").all_text_contents()
        page.select_option("#menu", fault)
        page.click("#break")
        read(page, "#truth", re.escape(fault))
        page.click("#send")
        read(page, "#diagnosis", r"1 fault found\s+Joint 3's encoder reads")
        found, true = (
            re.search(r"reads ([\d.]+)°.* (\w+)", each) for each in (page.inner_text("#diagnosis"), fault)
        )
        assert float(found[1]) == pytest.approx(float(true[1]), abs=1) and found[2] == true[2]
        label = "__viserSceneTree.getState()['/cell/label 0']?.message.props.text ?? ''"
        wait_until(lambda: re.fullmatch(r"joint 3's encoder [^?]*", in_view(page, label)), PATIENCE)
        assert [name for name in drawn(page) if "/ring" in name] == ["/cell/ring 0"]


def test_a_button_is_drawn_where_the_simulator_has_it_and_no_goal_is_offered(opened, domain, tmp_path):
    """In real time, but it holds even if the guard halts."""
    flags = "--task=jaco-button", "--features=20", "--seed=3", "--port=0"
    with Served(tmp_path, domain, "up", *flags) as up:
        page = opened(up.address)
        read(page, "#reward", "from the topic button")
        wait_until_drawn_at(page, "goal", ButtonEnv("jaco-button", arm_seed=3).button.place, 0.001)
        expect(page.locator("#send")).to_be_hidden()
        assert "/cell/dragged" not in drawn(page)
        read(page, ".legend", "Simulated button")


def test_a_watched_graph_dies_and_another_comes(opened, launch, domain, tmp_path):
    """On a phone. The second arm's name is markup."""
    nodes = launch(checkpoint="jaco-reach", lockstep=True)
    with Served(tmp_path, domain, "watch", "--port=0") as watch:
        page = opened(watch.address, size=PHONE)
        page.locator("#events").scroll_into_view_if_needed()
        expect(page.locator("#stop")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

        for node in nodes.values():
            node.kill()
        read(page, "#stale", r"Not live\s+The last joint state came")
        read(page, "#guard", "No guard")
        expect(page.locator("#send")).to_be_disabled()

        profile = shipped_config("robots", "jaco.yaml").read_text().replace("name: jaco", f"name: '{MARKUP}'")
        (tmp_path / "robot.yaml").write_text(profile)
        launch(robot=tmp_path / "robot.yaml", agent="random", lockstep=True, out=tmp_path / "run")
        read(page, "#title", re.escape(MARKUP))
        wait_until_live(page)
        assert page.locator("img, b").count() == 0

        [server] = psutil.Process(watch.process.pid).children()
        server.kill()
        read(page, "#stale", "lost its server")
        page.click("#stop")
        read(page, "#notice", "emergency stop")
        assert watch.process.wait(PATIENCE) == 1 and "page_node ended" in watch.output
