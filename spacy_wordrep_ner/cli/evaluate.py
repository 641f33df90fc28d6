"""`wordrep-ner evaluate`: scores of any spaCy pipeline on labelled text."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..base.errors import UserError
from .options import (
    BundledLang,
    Code,
    Encoding,
    JoinContractions,
    SentencesPerDoc,
    TagNames,
    WithDetails,
    split_labels,
)


def evaluate(
    model: Annotated[str, typer.Argument(help='A pipeline\'s folder or name, or "bundled".')],
    test: Annotated[Path, typer.Argument(help="A labelled file, folder or archive.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON with spaCy's keys.")] = False,
    report: Annotated[Path | None, typer.Option(help="Also write an HTML report here.")] = None,
    train: Annotated[
        Path | None, typer.Option(help="The training set, so that the report can tell seen names.")
    ] = None,
    labels: Annotated[
        str | None,
        typer.Option(help="The labels to score, as in PER,ORG. By default those of the file."),
    ] = None,
    details: WithDetails = False,
    sentences_per_doc: SentencesPerDoc = 1,
    lang: BundledLang = None,
    join_contractions: JoinContractions = False,
    encoding: Encoding = None,
    tag_names: TagNames = None,
    code: Code = None,
) -> None:
    """Score a pipeline by exact spans, as conlleval does."""
    import msgspec
    from tqdm import tqdm

    from ..base.files import check_output, write_bytes
    from ..base.json_files import json_lines
    from ..components.crf_ner import crfs_of
    from ..corpus.documents import corpus_files
    from ..pipelines import evaluation
    from ..pipelines.example_set import ExampleSet
    from ..pipelines.loading import import_code, load_pipeline

    if report:
        check_output(report, corpus_files(test) + (corpus_files(train) if train else []))
    import_code(code)
    nlp = load_pipeline(model, lang, details=details)
    read = partial(
        evaluation.read_test_set,
        nlp,
        sentences_per_doc=sentences_per_doc,
        join_contractions=join_contractions,
        encoding=encoding,
        tag_names=tag_names,
    )
    examples = ExampleSet(partial(read, test))
    marked = {label for summary in examples.summaries.values() for label in summary.labels}
    scored = evaluation.labels_to_score(nlp, marked, split_labels(labels))
    found = evaluation.with_only(evaluation.predict(nlp, examples), scored)
    predictions = tqdm(found, total=len(examples), unit=" docs", leave=False, disable=None)
    tagged = list(predictions) if report else []
    scores = evaluation.score(tagged if report else predictions)
    if not scores.total[2]:
        raise UserError(f"{test} has no labelled entities to score against.")
    if report:
        from ..pipelines.report import evaluation_page, seen_names

        seen = seen_names(read(train)) if train else None
        page = evaluation_page(f"{model} on {test.name}", tagged, scores, seen, crfs_of(nlp))
        write_bytes(report, page.encode())
    if as_json:
        more = {"ents_f_interval": scores.interval, "labels": scored}
        print(msgspec.json.format(json_lines([scores.to_dict() | more])).decode())
    else:
        print(f"{scores.table()}\n\n{scores.interval_line()}")
        if not labels:
            print(f"Scored the file's labels: {', '.join(scored)}. --labels chooses others.")
