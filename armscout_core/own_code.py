"""A user's own Python code, named as `module:Name`: importing it, and saying where it failed."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from traceback import walk_tb
from types import FrameType, ModuleType
from typing import Any

from armscout_core.errors import InputError, RunError


def import_own(module: str, key: str) -> ModuleType:
    """An installed module, or one in the working folder. `key` is the setting that names it."""
    if module.endswith(".py") or not all(part.isidentifier() for part in module.split(".")):
        form = "as Python's import does: mine for mine.py, or envs.maze for envs/maze.py"
        raise InputError(f"cannot import {module!r}: name the module {form}", key)
    _make_findable(module, key)
    with blaming(module, key=key), redirect_stdout(sys.stderr):  # stdout is for a command's result
        try:
            return import_module(module)
        except ModuleNotFoundError as error:
            if not f"{module}.".startswith(f"{error.name}."):  # one that the user's module imports
                raise
            missing = f"there is no {str(error.name).replace('.', '/')}.py in {Path.cwd()}"
            raise InputError(f"cannot import {module!r}: {missing}, and it is not installed", key) from error


def _make_findable(module: str, key: str) -> None:
    """The working folder is searched last, so that no file in it can hide a library."""
    invalidate_caches()
    top, here = module.partition(".")[0], str(Path.cwd())
    if top == "__main__" or not (local := PathFinder.find_spec(top, [here])):
        return
    installed = sys.modules[top].__spec__ if top in sys.modules else find_spec(top)
    if installed is None:
        sys.path.append(here)
    elif local.origin and not _is_same(local.origin, installed.origin):
        taken = f"the name is taken by {installed.origin or 'an installed package'}"
        raise InputError(f"cannot import {_shown(local.origin)}: {taken}. Rename yours", key)


def _is_same(file: str, other: str | None) -> bool:
    return other is not None and Path(file).resolve() == Path(other).resolve()


@contextmanager
def blaming(module: str, called: Any = None, key: str | None = None) -> Iterator[None]:
    """Turns any error into one message, with the user's innermost line, or else the first of `called`."""
    try:
        yield
    except (InputError, RunError):
        raise
    except (Exception, SystemExit) as error:
        place, cause = _culprit(error, module) or (place_of(called) if called else module, error)
        text = " ".join(str(cause.msg if isinstance(cause, SyntaxError) else cause).split())
        raise InputError(f"{place}: {type(cause).__name__}{': ' * bool(text)}{text}", key) from error


def place_of(code: Any) -> str:
    """The file and the line at which a class or a function begins."""
    try:
        return f"{_shown(inspect.getfile(code))}, line {inspect.getsourcelines(code)[1]}"
    except (OSError, TypeError):  # typed at a prompt, or compiled
        return str(getattr(code, "__qualname__", code))


def _culprit(error: BaseException | None, module: str) -> tuple[str, BaseException] | None:
    """A library may have raised its own error in place of the user's."""
    while error:
        if isinstance(error, SyntaxError) and error.filename and Path(error.filename).is_file():
            return f"{_shown(error.filename)}, line {error.lineno}", error
        for frame, line in reversed(list(walk_tb(error.__traceback__))):
            if _is_own(frame, module):
                return f"{_shown(frame.f_code.co_filename)}, line {line}", error
        error = error.__cause__ or error.__context__
    return None


def _is_own(frame: FrameType, module: str) -> bool:
    """In the package of `module`, or imported from the working folder, which may be armscout's checkout."""
    top, file = str(frame.f_globals.get("__name__")).partition(".")[0], Path(frame.f_code.co_filename)
    is_here = file == Path.cwd() / f"{top}.py" or file.is_relative_to(Path.cwd() / top)
    return top == module.partition(".")[0] or (is_here and not top.startswith("armscout"))


def _shown(file: str) -> str:
    path = Path(file)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
