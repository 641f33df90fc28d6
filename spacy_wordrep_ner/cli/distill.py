"""`wordrep-ner distill`: a fast pipeline from a slow one, or from text that one has labelled."""

import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ..base.errors import UserError
from .options import Code, Encoding, Lang
from .text_options import Column, InputFormatOption, SkipBad

_TIMED_TEXTS = 200


def _identity(teacher: str, *settings: object) -> str:
    """Return a name for the teacher's labels, which changes when it is trained again."""
    files = sorted(path for path in Path(teacher).rglob("*") if path.is_file())
    return repr((teacher, settings, [(f.stat().st_size, f.stat().st_mtime_ns) for f in files]))


def distill(
    texts: Annotated[list[Path], typer.Argument(help="Text, JSONL or CSV files, or folders.")],
    output: Annotated[Path, typer.Option(help="The folder to save the pipeline in.")],
    teacher: Annotated[
        str | None,
        typer.Option(
            help="A Hugging Face token classifier or a spaCy pipeline, by name or folder. "
            "Without one, TEXTS are JSONL with `spans` or `ents`."
        ),
    ] = None,
    lang: Lang = "es",
    passes: Annotated[
        float | None, typer.Option(min=0.01, help="Passes over the text. By default 3 to 30.")
    ] = None,
    int8: Annotated[
        bool,
        typer.Option("--int8", help="Run a transformer faster on a CPU, and less exactly."),
    ] = False,
    terms: Annotated[
        str, typer.Option(help="The licence of the teacher and the text, for meta.json.")
    ] = "not stated",
    column: Column = "text",
    input_format: InputFormatOption = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = None,
    code: Code = None,
) -> None:
    """Teach a fast pipeline to label as a slow one does. A stopped run goes on where it was."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise UserError("Distilling needs the `distill` extra: pip install '.[distill]'.")
    from ..bulk.inputs import Inputs
    from ..distill import distillation, teachers
    from ..pipelines.loading import import_code
    from ..saving.folders import check_replaceable, save_pipeline
    from ..saving.terms import add_terms
    from ..text.tokenizer import blank

    import_code(code)
    check_replaceable(output)
    kind = input_format.value if input_format else None
    given = Inputs(texts, kind, column, encoding, skip_bad).records()
    slow = teachers.load_teacher(teacher, lang, int8) if teacher else None
    work = output.resolve().with_name(f".{output.resolve().name}.distilling")
    work.mkdir(0o700, parents=True, exist_ok=True)
    if teacher and slow:
        records = teachers.label(
            teachers.passages(given), slow, _identity(teacher, lang, int8), work
        )
    else:
        records = teachers.given_labels(given)
    nlp, unseen = distillation.distil(records, slow.student if slow else blank(lang), work, passes)
    add_terms(nlp, {"name": f"Labels from {teacher or texts[0].name}", "license": terms})
    scores = distillation.agreement(nlp, unseen)
    nlp.meta["performance"] = scores.to_dict()
    save_pipeline(nlp, output)
    shutil.rmtree(work)

    print(f"Saved to {output}, as language {nlp.lang!r}.")
    print(
        f"Agreement with the teacher on {len(unseen):,} unseen docs:\n{scores.table_with_doubt()}"
    )
    if slow and (sample := [passage.text for passage in unseen]):
        ours = distillation.words_a_second(lambda found: list(nlp.pipe(found)), sample)
        theirs = distillation.words_a_second(slow.find, sample[:_TIMED_TEXTS])
        print(
            f"Words a second: {ours:,.0f}, to the teacher's {theirs:,.0f} ({ours / theirs:,.1f}×)."
        )
