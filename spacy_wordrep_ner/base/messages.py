"""The logger for what training and the commands report. Like spaCy's, it writes to stderr."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm


class _Stderr(logging.Handler):
    """Writes to whatever `sys.stderr` is now, since notebooks and test runners replace it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)


logger = logging.getLogger("spacy_wordrep_ner")
logger.addHandler(_Stderr())
logger.setLevel(logging.INFO)
logger.propagate = False


@contextmanager
def quietly() -> Iterator[None]:
    """Log only warnings, for a trial run whose messages would repeat those of the real one."""
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        logger.setLevel(level)


def long_progress(title: str, **options: Any) -> "tqdm[Any]":
    """Return a progress bar for a long job. Into a log file, it writes a line every half minute."""
    from tqdm import tqdm

    if sys.stderr.isatty():
        return tqdm(desc=title, **options)
    line = "{desc}: {n_fmt}" + (" of {total_fmt}" if options.get("total") else "")
    line += "{unit} in {elapsed}{postfix}\n"
    return tqdm(desc=title, bar_format=line, mininterval=30, maxinterval=60, miniters=1, **options)
