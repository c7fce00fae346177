"""Bringing the arm back from anywhere in its workspace, because a practice keeps near home."""

from armscout_core.control.context import Activity
from armscout_core.errors import RunError
from armscout_motion.tracking.execution import Progress
from emuq_node.scout.goal_service import GRACE, PATIENCE
from emuq_node.scout.runner import Runner

RETURNS = 3  # attempts to get home, each of which may show another joint to be stuck


def come_home(runner: Runner) -> Activity[None]:
    """Unless it is near enough already."""
    attempts = 0
    while True:
        span = runner.setup.context.span
        runner.feed.count_turns()
        if runner.scout.near_home.holds(runner.feed.position):
            return
        if attempts == RETURNS:
            raise RunError("the arm did not get home, where it must practise. Is it stuck or blocked?")
        if (yield from _return_home(runner)):
            return
        attempts += not span.is_interrupted


def _return_home(runner: Runner) -> Activity[bool]:
    """Returns whether it got there."""
    runner.status = "going home"
    server = yield from runner.new_server()
    future = runner.setup.context.scheduler.submit(server.plan_return(runner.scout.near_home), first=True)
    if not (yield from runner.drive(future.done)):
        return False
    if error := future.exception():
        raise RunError(f"no path home was found, so the arm cannot practise. Move it there: {error}")
    server.execute(future.result())
    latest = runner.feed.seconds + PATIENCE * future.result().seconds + GRACE
    yield from runner.drive(lambda: server.progress is not Progress.UNDER_WAY or runner.feed.seconds > latest)
    return server.progress is Progress.ARRIVED
