"""`armscout up` and `armscout watch`: run a graph or its page, and print what happens."""

import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from armscout.graphs.connection import PATIENCE, Connection, connected
from armscout.graphs.graph import PAGE, Graph
from armscout.graphs.ports import LOOPBACK, PageConfig, listening_socket
from armscout.graphs.processes import Process, ending_of, running_graph, running_node
from armscout_core.config.settings import Settings
from armscout_core.errors import InputError, RunError, printable, warn
from armscout_core.ros.events import Event

DISCOVERY_SECONDS = 0.7  # in which a guard that already runs answers a new node, unless the machine is busy
POLL_SECONDS = 0.1
PROGRESS_LINES = 5  # for each practice
# Ctrl-Z would otherwise leave the arm running behind a suspended command.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP)


def up(graph: Graph) -> None:
    """Until a signal, or until a node ends that the graph needs."""
    with connected(graph.namespace, graph.environment) as connection, _only_one_in(connection):
        listening_socket(graph.parameters[PAGE]["port"]).close()  # or the arm would start without its page
        logs, narrator = _log_folder(), Narrator(connection)
        with _noting_signals() as is_signalled, _started(graph, connection, logs) as nodes:
            _say(f"Started {', '.join(nodes)} in the namespace {connection.namespace}. Logs: {logs}")
            _say("Ctrl-C stops the arm and ends them.")
            for line in _next_steps(graph, connection):
                _say(line)
            running, failure = dict(nodes), None
            while not is_signalled():
                narrator.tell(POLL_SECONDS)
                ended = {name: running.pop(name) for name in [*running] if running[name].poll() is not None}
                failures = {
                    name: ending_of(name, each, logs) for name, each in ended.items() if each.returncode
                }
                warn([text for name, text in failures.items() if graph.outlives(name)])
                if needed := [name for name in ended if not graph.outlives(name)]:
                    failure = next((failures[name] for name in needed if name in failures), None)
                    break
            # Both at once, as `ros2 launch` does, so that the guard brakes without delay.
            for name in ("guard_node", graph.controller):
                nodes[name].terminate()
            _say("Stopping the arm.")
        narrator.tell_the_rest()
    if failure:
        raise RunError(failure)
    _say("All nodes have ended.")


def watch(namespace: str, environment: Mapping[str, str], given: Settings) -> None:
    """Until a signal. The page outlasts the graph, and shows the next one."""
    parameters = given.check(PageConfig).as_parameters()
    with connected(namespace, environment) as connection:
        connection.require_guard()
        listening_socket(parameters["port"]).close()
        logs, name = _log_folder(), f"{PAGE}_{os.getpid()}"  # the graph may have a page of its own
        narrator = Narrator(connection, page=name, since=time.time())
        with (
            _noting_signals() as is_signalled,
            running_node(PAGE, parameters, namespace, environment, logs, {"__node": name}) as page,
        ):
            _say(f"Watching the namespace {connection.namespace}. Ctrl-C ends the page, and not the arm.")
            while not is_signalled():
                narrator.tell(POLL_SECONDS)
                if page.poll() is not None:
                    raise RunError(ending_of(PAGE, page, logs))


class Narrator:
    """Prints the page's address on stdout, and the events and a practice's progress on stderr."""

    def __init__(self, connection: Connection, page: str = PAGE, since: float = 0.0) -> None:
        """It leaves out the events from before the time `since`."""
        self._connection, self._page, self._since = connection, page, since
        self._lines = 0  # of the present practice
        connection.hear_progress()

    def tell(self, seconds: float) -> bool:
        """Returns whether anything was heard."""
        events = self._connection.events(seconds)
        for event in events:
            if event.name == "progress":
                self._tell_progress(event)
            elif event.name == "page":
                if event.source == self._page:
                    _say(f"The live page: {event.values['address']}", is_result=True)
                    if "SSH_CONNECTION" in os.environ:
                        _say(_tunnel_advice(event.values["address"]))
            elif event.is_news and event.time >= self._since:
                _say(f"{event.source}: {'warning: ' * event.is_problem}{event.message}")
        return bool(events)

    def tell_the_rest(self) -> None:
        while self.tell(POLL_SECONDS):
            pass

    def _tell_progress(self, event: Event) -> None:
        """Training needs no such lines, since each of its episodes is an event."""
        share = event.values["share_done"] if event.values["suspects"] is not None else None
        lines = 0 if share is None else 1 + int(PROGRESS_LINES * share)
        if lines > self._lines:
            _say(f"{event.source}: {event.message}, {share:.0%} done")
        self._lines = lines


def _next_steps(graph: Graph, connection: Connection) -> list[str]:
    """Spelled out, since the commands' default namespace is a simulation's."""
    stop = f"To stop it from another terminal: {connection.command('stop')}"
    if not graph.parameters["guard_node"]["driver"]:
        return [stop]
    check = f"armscout check --namespace {connection.namespace}"
    return [f"Nothing moves until you run {check}, and then {connection.command('enable')}", stop]


def _tunnel_advice(address: str) -> str:
    port = address.rpartition(":")[2]
    return f"To open it on your own computer, first run there: ssh -N -L {port}:{LOOPBACK}:{port} USER@ROBOT"


def _say(line: str, *, is_result: bool = False) -> None:
    print(printable(line), file=sys.stdout if is_result else sys.stderr, flush=True)


@contextmanager
def _only_one_in(connection: Connection) -> Iterator[None]:
    """The lock knows of an `up` whose guard has not got so far as to be heard."""
    place = f"{os.getuid()}-{os.environ.get('ROS_DOMAIN_ID') or 0}{connection.namespace.replace('/', '-')}"
    try:
        lock = FileLock(Path(tempfile.gettempdir(), f"armscout-up-{place}.lock")).acquire(timeout=0)
    except Timeout:
        raise _already_runs(connection) from None
    with lock:
        yield


@contextmanager
def _started(graph: Graph, connection: Connection, logs: Path) -> Iterator[dict[str, Process]]:
    """A second guard would halt the first, so only the page starts while another is looked for.

    With a driver, the search lasts until even a busy guard has announced itself.
    """
    parameters = dict(graph.parameters)
    with running_node(PAGE, parameters.pop(PAGE), graph.namespace, graph.environment, logs) as page:
        if connection.finds_guard(PATIENCE if parameters["guard_node"]["driver"] else DISCOVERY_SECONDS):
            raise _already_runs(connection)
        with running_graph(replace(graph, parameters=parameters), None, logs) as nodes:
            yield {PAGE: page} | nodes


def _already_runs(connection: Connection) -> InputError:
    return InputError(
        f"an arm already runs in the namespace {connection.namespace}. To see it: "
        f"{connection.command('watch')} --port 0. To start a second one, give another --namespace and --port"
    )


@contextmanager
def _noting_signals() -> Iterator[Callable[[], bool]]:
    """No signal then cuts the guard's braking short, however often it comes."""
    noted: list[int] = []
    heeded = [each for each in STOP_SIGNALS if signal.getsignal(each) != signal.SIG_IGN]  # honour nohup
    before = {each: signal.signal(each, lambda number, _: noted.append(number)) for each in heeded}
    try:
        yield lambda: bool(noted)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _log_folder() -> Path:
    """A new one, where `ros2 launch` keeps its own."""
    logs = os.environ.get("ROS_LOG_DIR") or Path(os.environ.get("ROS_HOME") or "~/.ros", "log")
    folder = Path(logs, f"armscout-{time.strftime('%Y-%m-%d-%H-%M-%S')}-{os.getpid()}").expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    return folder
