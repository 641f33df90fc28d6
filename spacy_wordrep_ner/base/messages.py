"""The logger for what training and the commands report. Like spaCy's, it writes to stderr."""

import logging
import sys


class _Stderr(logging.Handler):
    """Notebooks and test runners replace `sys.stderr`, so it is looked up each time."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)


logger = logging.getLogger("spacy_wordrep_ner")
logger.addHandler(_Stderr())
logger.setLevel(logging.INFO)
logger.propagate = False
