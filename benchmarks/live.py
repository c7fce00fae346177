"""`armscout up` and the live page in Chromium, on a simulated Jaco that `scout` drives in real time.

    .venv/bin/python -m benchmarks.live live-timing                 ten minutes, on an idle machine
    .venv/bin/python -m benchmarks.live live-memory [--minutes 60]

Chromium draws in software, and gets only the processor time that nothing else wants. A browser at the far
end of a tunnel costs the arm's computer no drawing. A tab that draws every 10 s stands for that.
"""

import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from playwright.sync_api import Browser, Page
from std_srvs.srv import SetBool

from armscout.graphs.graph import PAGE, sim_graph
from armscout.graphs.processes import running_graph
from armscout_core.config.settings import Settings
from armscout_core.ros import topics
from benchmarks.endurance import published
from benchmarks.measurement import new_parser
from benchmarks.origin import origin
from benchmarks.table import publish_figures
from rigs.browser import PATIENCE, Served, chromium, in_view, open_page, space_frames, wait_until_live
from rigs.ros.probe import Probe

DOMAIN = 212
ARM = {"task": "jaco-recover", "faults": "random:2", "sensing": "tracker"}
DRAWING = {"elsewhere": 10.0, "here": 0.0}  # s between a tab's frames, by where its browser stands for
STARTS, STOPS, PAGES = 3, 10, 3
COUNT_SECONDS = 8
ROUNDS, ROUND_SECONDS = 9, 10  # the conditions take turns, since a virtual machine's pace drifts
SAMPLES, MEMORY_FRAME_SECONDS = 12, 0.3
NOTE_MOVES = """() => {
  const queue = __viserMutable.messageQueue, moved = window.moved = [];
  queue.push = (message) => {
    const { type, name } = message;
    if (type === "SetOrientationMessage" && name.startsWith("/cell/body")) moved.push(name);
    return Array.prototype.push.call(queue, message);
  };
}"""
NOTE_PRESSES = """addEventListener(
  "pointerdown", (event) => window.pressed = (performance.timeOrigin + event.timeStamp) / 1000, true)"""
FRAMES = "__viserTestpoints.rendererInfo.render.frame"


@contextmanager
def shown_arm(browser: Browser, folder: Path) -> Iterator[tuple[Served, Page, dict[str, float]]]:
    """Also gives the s from the command to its address, and to the arm on the page."""
    flags, started = [f"--{key}={value}" for key, value in ARM.items()], time.monotonic()
    with Served(folder, DOMAIN, "up", "--port=0", *flags) as up:
        address, seconds = up.address, {"address": time.monotonic() - started}
        with closing(open_page(browser, address)) as page:
            wait_until_live(page)
            yield up, page, seconds | {"arm": time.monotonic() - started}


def keep_going(probe: Probe) -> int:
    """Waits until the guard passes requests on. Returns how often it had to be enabled for that."""
    enablings, deadline = 0, time.monotonic() + PATIENCE
    while (guard := probe.wait_for_event("guard"))["mode"] != "passing":
        assert time.monotonic() < deadline, guard["message"]
        if not (guard["enabled"] or guard["starting"] or guard["mode"] == "checking"):
            enablings += probe.call(SetBool, topics.ENABLE, data=True).success
        probe.spin(0.2)
    return enablings


def update_rates(page: Page, probe: Probe) -> dict[str, float]:
    """During a practice, since a link at rest is not sent again."""
    frames, started = in_view(page, f"({NOTE_MOVES})(), [{FRAMES}, performance.now() / 1000]")
    probe.spin(COUNT_SECONDS)
    moved, frames, seconds = in_view(
        page, f"[moved, {FRAMES} - {frames}, performance.now() / 1000 - {started}]"
    )
    return {"updates": max(Counter(moved).values(), default=0) / seconds, "frames": frames / seconds}


def stop_ms(page: Page, probe: Probe) -> float:
    """From the browser's stamp on the press to the guard's on its event, which follows its hold."""
    keep_going(probe)
    probe.spin(0.3)
    before, button = len(probe.events("guard", "guard/stop")), page.locator("#stop").bounding_box()
    assert button
    page.mouse.click(button["x"] + button["width"] / 2, button["y"] + button["height"] / 2)
    probe.wait(lambda: not probe.events("guard")[-1]["enabled"])
    held = probe.events("guard", "guard/stop")[before:]
    return 1000 * (held[0]["time"] - page.evaluate("pressed")) if held else stop_ms(page, probe)


def one_page(browser: Browser, folder: Path) -> dict[str, Any]:
    starts, figures = [], dict[str, Any]()
    for _ in range(STARTS - 1):
        with shown_arm(browser, folder) as (_, _, seconds):
            starts.append(seconds)
    with shown_arm(browser, folder) as (_, page, seconds), closing(Probe(DOMAIN)) as probe:
        page.evaluate(NOTE_PRESSES)
        for place, gap in DRAWING.items():
            space_frames(page, gap)
            keep_going(probe)
            probe.spin(2)
            rates = update_rates(page, probe)
            stops = [round(stop_ms(page, probe), 1) for _ in range(STOPS)]
            figures[place] = {f"{key}_per_second": round(rate, 1) for key, rate in rates.items()}
            figures[place]["stop_ms"] = stops
    return {
        f"{key}_seconds": [round(each[key], 2) for each in (*starts, seconds)] for key in seconds
    } | figures


def delays(browser: Browser, folder: Path) -> dict[str, Any]:
    """From the simulator's joint state to the guard's command, by DDS's stamps, while the arm works.

    With no page there is no `page_node` either, so that its own cost counts.
    """
    graph = sim_graph(Settings(ARM | {"practice_seconds": 15, "out": str(folder / "run")}))
    stamps, stops = defaultdict[str, list[list[int]]](list), Counter[str]()
    with running_graph(graph, DOMAIN, folder), closing(Probe(DOMAIN)) as probe:
        while not probe.events("ready"):
            keep_going(probe)
            probe.spin(0.5)
        states, commands = published(probe, topics.JOINT_STATES), published(probe, topics.TORQUE_APPLIED)

        def listen(condition: str) -> None:
            probe.spin(1)  # for what came while this process was busy
            keep_going(probe)
            first = len(states)
            for _ in range(ROUND_SECONDS):
                probe.spin(1)
                stops[condition] += keep_going(probe)
            stamps[condition].append(list(states)[first:])
            probe.spin(0.1)  # for the last command
            print(f"{condition}: {len(stamps[condition][-1])} joint states", flush=True)

        for _ in range(ROUNDS):
            listen("none")
            with Served(folder, DOMAIN, "watch", "--port=0") as watch:
                pages = []
                for _ in range(PAGES):
                    pages.append(page := open_page(browser, watch.address))
                    wait_until_live(page)
                    space_frames(page, DRAWING["elsewhere"])
                for place, gap in DRAWING.items():
                    for page in pages:
                        space_frames(page, gap)
                    listen(place)
                for page in pages:
                    page.close()
    figures = {}
    for condition, rounds in stamps.items():
        ms = [[(commands[each] - states[each]) / 1e6 for each in own if each in commands] for own in rounds]
        figures[condition] = {f"p{q}_ms": round(np.percentile(np.hstack(ms), q), 2) for q in (50, 99)} | {
            "p99_ms_by_round": [round(np.percentile(own, 99), 2) for own in ms],
            "states": sum(map(len, rounds)),
            "answered": sum(map(len, ms)),
            "stops": stops[condition],
        }
    return figures


def timing(browser: Browser, folder: Path) -> dict[str, Any]:
    figures = one_page(browser, folder)
    print(figures, flush=True)
    return figures | {"pages": PAGES, "delay": delays(browser, folder)}


def megabytes(browser: Browser, page: Page, up: Served) -> dict[str, float]:
    """Resident sizes, but for the tab's heap, which is what survives a collection."""
    tab, whole = page.context.new_cdp_session(page), browser.new_browser_cdp_session()
    tab.send("HeapProfiler.collectGarbage")
    heap, command = tab.send("Runtime.getHeapUsage"), psutil.Process(up.process.pid)
    processes = {
        "server": [each for each in command.children() if f"__node:={PAGE}" in each.cmdline()],
        "command": [command],
        "browser": [
            psutil.Process(each["id"])
            for each in whole.send("SystemInfo.getProcessInfo")["processInfo"]
            if each["type"] in ("renderer", "GPU")
        ],
    }
    tab.detach()
    whole.detach()
    assert all(processes.values()), up.output
    sizes = {name: sum(each.memory_info().rss for each in own) for name, own in processes.items()}
    sizes["heap"] = heap["usedSize"] + heap["backingStorageSize"] + heap["embedderHeapUsedSize"]
    return {name: round(size / 1e6, 1) for name, size in sizes.items()}


def memory(browser: Browser, folder: Path, minutes: float) -> dict[str, Any]:
    """The arm practises, and then reaches for targets. A busy machine may stop it, so it is enabled again."""
    samples, stops = [], 0
    with shown_arm(browser, folder) as (up, page, _), closing(Probe(DOMAIN)) as probe:
        space_frames(page, MEMORY_FRAME_SECONDS)
        started = time.monotonic()
        for number in range(1, SAMPLES + 1):
            while time.monotonic() < started + 60 * minutes * number / SAMPLES:
                page.wait_for_timeout(1000)
                probe.spin(0.05)
                stops += keep_going(probe)
            samples.append(megabytes(browser, page, up))
            print(samples[-1], flush=True)
        wait_until_live(page)
        return {
            "minutes": round((time.monotonic() - started) / 60, 1),
            "frames": in_view(page, FRAMES),
            "targets": len(probe.events("episode_end")),
            "stops": stops,
            "megabytes": {name: [each[name] for each in samples] for name in samples[0]},
        }


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("groups", nargs="+", choices=["live-timing", "live-memory"])
    parser.add_argument("--minutes", type=float, default=60, help="of live-memory (default: 60)")
    options = parser.parse_args()
    if not options.minutes > 0:
        parser.error("--minutes must be positive")
    for group in options.groups:
        source = origin() | {"busy_percent_before": psutil.cpu_percent(2)}
        with tempfile.TemporaryDirectory() as name, chromium(only_when_idle=True) as browser:
            is_timing, folder = group == "live-timing", Path(name)
            figures = timing(browser, folder) if is_timing else memory(browser, folder, options.minutes)
        publish_figures(group, source | figures)


if __name__ == "__main__":
    main()
