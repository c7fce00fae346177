"""The live page in a real browser, and the commands that serve it."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from armscout.graphs.processes import end_with_parent
from rigs.waiting import wait_until

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}
PATIENCE = 180  # s; with no graphics card, on a busy machine
FLAGS = [
    "--headless",
    "--remote-debugging-port=0",
    "--enable-unsafe-swiftshader",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "about:blank",  # connecting waits for the first tab, and the usual one is slow to load
]
_SLOW_FRAMES = """if (window !== top) {
  const atOnce = requestAnimationFrame.bind(window);
  const whenDue = (draw, asked) =>
    performance.now() - asked < top.frameGap ? setTimeout(whenDue, 100, draw, asked) : atOnce(draw);
  window.requestAnimationFrame = (draw) => whenDue(draw, performance.now());
}"""
_DRAWN = """() => {
  if (!window.__viserTestpoints?.rendererInfo.render.triangles) return {};
  const shown = Object.entries(__viserMutable.nodeRefFromName).filter(([, node]) => node?.visible);
  return Object.fromEntries(shown.map(([name, node]) => [name, node.position.toArray()]));
}"""


@contextmanager
def chromium(*, only_when_idle=False):
    """Playwright's own would start in a new session, where no priority of ours applies.

    It draws in software, so `only_when_idle` keeps it from a graph that runs in real time.
    """

    def prepare():
        end_with_parent(signal.SIGKILL)
        if only_when_idle:
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, sync_playwright() as playwright:
        flags = [*FLAGS, f"--user-data-dir={folder}", *["--no-sandbox"] * (os.geteuid() == 0)]
        process = subprocess.Popen(
            [shutil.which("chromium"), *flags], stderr=subprocess.DEVNULL, preexec_fn=prepare
        )
        try:
            told = Path(folder, "DevToolsActivePort")
            port = wait_until(lambda: told.exists() and told.read_text().partition("\n")[0], PATIENCE)
            yield playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}", timeout=1000 * PATIENCE)
        finally:
            process.terminate()
            process.wait()


def open_page(browser, address, size=LAPTOP, frame_seconds=0.0):
    page = browser.new_page(viewport=size)
    page.set_default_timeout(1000 * PATIENCE)
    page.add_init_script(_SLOW_FRAMES)
    page.goto(address)
    space_frames(page, frame_seconds)
    return page


def space_frames(page, seconds):
    """The 3D view then draws only so often, which spares the processor. It still takes every message."""
    page.evaluate("ms => window.frameGap = ms", 1000 * seconds)


def in_view(page, expression):
    """Evaluates it in the 3D view, where viser keeps a few hooks for tests."""
    return page.frames[1].evaluate(expression)


def drawn(page):
    """The places in the view of what it shows, in m, by the scene's names."""
    return in_view(page, _DRAWN)


def wait_until_live(page):
    """And until the arm has been drawn."""
    page.locator("#stale").wait_for(state="hidden")
    wait_until(lambda: "/cell/body 1" in drawn(page), PATIENCE, lambda: page.wait_for_timeout(100))


class Served:
    """`armscout up` or `watch` as a process, whose output goes to a file in `folder`."""

    def __init__(self, folder, domain, *arguments):
        handle, name = tempfile.mkstemp(".log", arguments[0], folder)
        self._log = Path(name)
        self.environment = os.environ | {"ROS_DOMAIN_ID": str(domain), "ROS_LOG_DIR": str(folder)}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "armscout", *map(str, arguments)],
            stdout=handle,
            stderr=handle,
            cwd=folder,
            env=self.environment,
            preexec_fn=end_with_parent,
        )
        os.close(handle)

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, pattern):
        def found():
            has_ended, match = self.process.poll() is not None, re.search(pattern, self.output)
            assert match or not has_ended, self.output
            return match

        return wait_until(found, PATIENCE)

    @property
    def address(self):
        return self.wait_for(r"The live page: (\S+)\n")[1]

    def end(self, number=signal.SIGINT):
        """Returns its exit status."""
        self.process.send_signal(number)
        return self.process.wait(PATIENCE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.end()
