"""The logger for what training and the commands report. Like spaCy's, it writes to stderr."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _Stderr(logging.Handler):
    """Notebooks and test runners replace `sys.stderr`, so it is looked up each time."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)


logger = logging.getLogger("spacy_wordrep_ner")
logger.addHandler(_Stderr())
logger.setLevel(logging.INFO)
logger.propagate = False


@contextmanager
def quietly() -> Iterator[None]:
    """For a trial run, whose messages would only repeat those of the real one."""
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        logger.setLevel(level)
