"""The command line. Each command imports what it needs, so that `--help` is quick."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from surefoot.core import precompile
from surefoot.core.errors import CancelledError, InputError, SurefootError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. No failure shows a traceback."""
    if arguments is None:
        _suit_process()
    try:
        return _dispatch(arguments)
    except SurefootError as error:
        return _fail(str(error), error.exit_status)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}.", InputError.exit_status)
    except MemoryError:
        return _fail("There is not enough memory. Try fewer parts (--only) or rows.", 1)
    except Exception as error:
        if os.environ.get("SUREFOOT_DEBUG"):
            raise
        return _fail(
            f"Surefoot has a bug here ({type(error).__name__}: {error}). "
            "For the details, set the environment variable SUREFOOT_DEBUG to 1 and run again. "
            "Please report them.",
            1,
        )


def _dispatch(arguments: Sequence[str] | None) -> int:
    from surefoot.cli.commands import app

    try:
        app(args=arguments, prog_name="surefoot")
    except SystemExit as stop:
        if stop.code == CancelledError.exit_status and arguments is None:
            print("Stopped.", file=sys.stderr, flush=True)
            # A solver may still be busy on another thread, and a normal exit would wait for it.
            os._exit(stop.code)
        return int(stop.code or 0)
    return 0


def _suit_process() -> None:
    # Imports make most of a short run's objects, and collecting among them finds nothing,
    # whether on the way or at the exit.
    gc.set_threshold(1_000_000, 20, 20)
    atexit.register(gc.freeze)
    precompile.allow("surefoot.preference.precompiled")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _fail(message: str, status: int) -> int:
    from surefoot.core.render import printable

    print(f"Error: {printable(message)}", file=sys.stderr)
    return status
