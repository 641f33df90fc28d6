"""Saving a pipeline in place of an earlier one."""

from pathlib import Path

from spacy import util
from spacy.language import Language

from ..base.errors import UserError
from ..base.files import replacing_folder

_PIPELINE_FILES = {"config.cfg", "meta.json", "tokenizer", "vocab"}


def check_replaceable(folder: Path) -> None:
    """Refuse a folder that holds more than an earlier pipeline, as saving replaces it whole."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise UserError(f"{folder} is a file. Give a folder to save the pipeline in.")
    ours: set[str] = set()
    if (folder / "config.cfg").is_file() and (folder / "meta.json").is_file():
        ours = _PIPELINE_FILES | set(util.load_config(folder / "config.cfg")["nlp"]["pipeline"])
    if others := sorted({path.name for path in folder.iterdir()} - ours - {".DS_Store"}):
        raise UserError(
            f"{folder} holds files that are not part of a pipeline, such as {others[0]}. "
            "Choose a new or empty folder."
        )


def save_pipeline(nlp: Language, folder: Path) -> None:
    check_replaceable(folder)
    with replacing_folder(folder) as scratch:
        nlp.to_disk(scratch)
