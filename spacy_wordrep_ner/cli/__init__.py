"""The `wordrep-ner` command. Each subcommand imports what it needs when it runs."""

import _thread
import atexit
import gc
import io
import math
import os
import signal
import sys
import threading
import time
import warnings
from collections import defaultdict
from functools import partial

import typer

from ..base.errors import UserError
from ..base.messages import logger
from . import convert, distill, evaluate, explain, fetch, induce, redact, suggest, tag, train

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
_CLEAN_UP_SECONDS, _RETRY_SECONDS = 2, 0.05
_stopped_by: list[int] = []
_MOST_ALIKE = 3
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    help="Fast, explainable named-entity recognition with spaCy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    tag.tag,
    redact.redact,
    redact.restore,
    train.train,
    suggest.suggest,
    evaluate.evaluate,
    explain.explain,
    distill.distill,
    convert.convert,
    fetch.fetch,
):
    app.command()(command)
app.add_typer(induce.app, name="induce")


def _show_warnings_briefly() -> None:
    """Show each warning once, and of those about files' encodings only the first few."""
    shown: dict[tuple[str, int], set[str]] = defaultdict(set)

    def show(message: Warning | str, category: type, file: str, line: int, *__: object) -> None:
        alike = shown[file, line]
        if str(message) not in alike and (
            category is not UnicodeWarning or len(alike) < _MOST_ALIKE
        ):
            alike.add(str(message))
            logger.info(f"Warning: {message}")

    warnings.showwarning = show  # type: ignore[assignment]


def clean_up_on_signals() -> None:
    """Turn a signal to stop into an exception, so that workers and temporary files are removed."""
    stopped_at = -math.inf

    def stop(number: int, _: object) -> None:
        nonlocal stopped_at
        # A second signal, as from a quick second Ctrl-C, would break off the clean-up.
        if time.monotonic() - stopped_at > _CLEAN_UP_SECONDS:
            stopped_at = time.monotonic()
            # Python flushes stdout as it exits, and would wait on a pipe that nobody reads.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            sys.unraisablehook = partial(signal_again, number)
            _stopped_by.append(number)
            sys.exit(128 + number)

    def signal_again(number: int, swallowed: "sys.UnraisableHookArgs") -> None:
        """Repeat the signal if Python dropped its exception, as it does in numba's callbacks."""
        nonlocal stopped_at
        if swallowed.exc_type is SystemExit:
            stopped_at = -math.inf
            threading.Timer(_RETRY_SECONDS, _thread.interrupt_main, [number]).start()

    for name in _STOP_SIGNALS:
        # Windows has no SIGHUP, and `nohup` asks for it to be ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)


def _is_a_mistake(error: Exception) -> bool:
    """Return whether the user can put it right. Any other error keeps its traceback."""
    from thinc.api import ConfigValidationError

    numbered_by_spacy = str(error).startswith("[E")
    return numbered_by_spacy or isinstance(error, UserError | OSError | ConfigValidationError)


def main() -> None:
    # Importing, compiling and tagging make many objects and few cycles.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # a last collection takes a quarter of a second, for nothing
    clean_up_on_signals()
    _show_warnings_briefly()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an old Windows console lacks most characters
    try:
        app(prog_name="wordrep-ner")
    except (ValueError, OSError) as error:
        if os.environ.get("WORDREP_DEBUG") or not _is_a_mistake(error):
            raise
        sys.exit(f"Error: {' '.join(str(error).split())}")
    finally:
        if _stopped_by:  # a library may have turned the stop into an error of its own
            sys.exit(128 + _stopped_by[0])
