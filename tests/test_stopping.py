"""Commands end when told to, or when a worker dies, and leave nothing behind."""

import os
import signal
import struct
import subprocess
import sys
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

import pytest
from helpers import SAMPLE

from spacy_wordrep_ner.bulk.workers import in_order

HUNG_AFTER_SECONDS = 120
# Training waits here when it first saves, with its temporary files in place.
PAUSE = """
import signal, spacy
def pause(*_, **__):
    print("saving", flush=True)
    while True:
        signal.pause()
spacy.Language.to_disk = pause
"""


def heed_signals():
    """Tests may run in the background or under nohup, where these are ignored."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def started(*arguments, **options):
    command = [sys.executable, "-m", "spacy_wordrep_ner", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        command, start_new_session=True, preexec_fn=heed_signals, **pipes, **options
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def die_while_writing(item):
    def send_half(pipe, _):
        os.write(pipe.fileno(), struct.pack("!i", 1000) + bytes(500))
        os.kill(os.getpid(), signal.SIGKILL)

    if item == 3:
        Connection.send = send_half
    return item


def test_a_worker_that_dies_as_it_writes_ends_the_run():
    with pytest.raises(OSError, match="worker process died"):
        list(in_order(die_while_writing, range(20), workers=2))


def test_large_items_and_errors_cross_between_processes():
    items = [bytes([number]) * 2**20 for number in range(20)]
    assert list(in_order(bytes, items, workers=3)) == items
    with pytest.raises(ValueError, match="'uno'"):
        list(in_order(int, ["1", "uno"], workers=2))


def test_ctrl_c_twice_stops_workers_and_all(tmp_path):
    (tmp_path / "a.txt").write_text("Elena Robles viajó a Talca.\n" * 100_000, encoding="utf-8")
    with started("tag", tmp_path, "--workers", 2, "--input-format", "lines") as process:
        process.stdout.readline()
        for _ in range(2):
            os.killpg(process.pid, signal.SIGINT)
        assert process.wait(HUNG_AFTER_SECONDS) == 130
        assert process.stderr.read() == b""
        with pytest.raises(ProcessLookupError):
            os.killpg(process.pid, 0)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_stopped_training_leaves_no_corpus(tmp_path, number):
    (scratch := tmp_path / "scratch").mkdir()
    (tmp_path / "pause.py").write_text(PAUSE)
    with started(
        *["train", SAMPLE / "es/dev.conll", "--output", scratch / "model"],
        *["--code", tmp_path / "pause.py", "--set", "components.wordrep_crf_ner.max_steps=1"],
        *["--set", "components.wordrep_crf_ner.bundled_tables=false"],
        env=os.environ | {"TMPDIR": str(scratch)},
    ) as process:
        assert process.stdout.readline() == b"saving\n"
        assert list(scratch.iterdir())
        process.send_signal(number)
        assert process.wait(HUNG_AFTER_SECONDS) == 128 + number
    assert not list(scratch.iterdir())


# numba's compiler calls back into Python, which drops an exception that is raised there.
IN_A_CALLBACK = """
import ctypes, os, signal, time
ctypes.CFUNCTYPE(None)(lambda: (os.kill(os.getpid(), signal.SIGTERM), time.sleep(1)))()
for _ in range(600):
    time.sleep(0.1)
"""


def test_a_signal_that_lands_in_a_callback_still_stops_quietly(tmp_path):
    (tmp_path / "code.py").write_text(IN_A_CALLBACK)
    options = ["--base", "bundled", "--code", tmp_path / "code.py", "--output", tmp_path / "model"]
    with started("train", SAMPLE / "products.jsonl", *options) as process:
        assert process.communicate(timeout=HUNG_AFTER_SECONDS)[1] == b""
        assert process.returncode == 128 + signal.SIGTERM
