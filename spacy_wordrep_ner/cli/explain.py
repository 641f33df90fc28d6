"""`wordrep-ner explain`: the reasons for entities, missed spans and labels."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from ..base.errors import UserError
from .options import BundledLang, Code, Model, WithDetails, start_quickly

if TYPE_CHECKING:
    from spacy.tokens import Span

    from ..components.crf_ner import CrfNer
    from ..explaining.explanation import Explanation

_FEATURES_SEARCHED = 5000


def _likeliest(crfs: Sequence["CrfNer"], span: "Span", label: str | None) -> "Explanation":
    """Return the explanation of the CRF that has the label, or else of the closest one."""
    from ..components.crf_ner import crf_for

    label = label or next((ent.label_ for ent in span.ents if len(ent) == len(span)), None)
    asked = [crf_for(crfs, label)] if label else crfs
    return max((crf.explain(span, label) for crf in asked), key=lambda why: why.confidence)


def explain(
    text: Annotated[str | None, typer.Argument(help="The text whose entities to explain.")] = None,
    span: Annotated[str | None, typer.Option(help="Explain these words, found or not.")] = None,
    label: Annotated[
        str | None,
        typer.Option(help="With --span, the label to weigh; with no text, the one to list."),
    ] = None,
    features: Annotated[
        bool, typer.Option("--features", help="Show the model's features and their weights.")
    ] = False,
    top: Annotated[
        int, typer.Option(min=1, help="How many features or typical words to show.")
    ] = 6,
    model: Model = None,
    lang: BundledLang = None,
    details: WithDetails = False,
    text_option: Annotated[str | None, typer.Option("--text", help="The same as TEXT.")] = None,
    code: Code = None,
) -> None:
    """Say why entities were found. With no text, list the words that are typical of each label."""
    start_quickly(model, code)
    from ..components.crf_ner import crf_for, crfs_of
    from ..explaining.explanation import typical_words
    from ..pipelines.loading import import_code, load_pipeline

    import_code(code)
    nlp = load_pipeline(model, lang, details=details)
    if not (crfs := crfs_of(nlp)):
        raise UserError(f"{model} has no wordrep_crf_ner component to explain.")
    labels = [name for crf in crfs for name in crf.labels]
    text = text_option if text is None else text
    if text is None:
        if span:
            raise UserError("--span needs the text that it is in.")
        for name in [label] if label else labels:
            most = top if features else _FEATURES_SEARCHED
            reasons = crf_for(crfs, name).strongest_features(name, most)
            if features:
                print(
                    name,
                    *(f"  {found.weight:+6.2f}  {found.feature}" for found in reasons),
                    sep="\n",
                )
            else:
                print(
                    f"{name}: {', '.join(typical_words(reasons)[:top]) or 'no one word stands out'}"
                )
        return
    doc = nlp(text)
    spans = [ent for ent in doc.ents if ent.label_ in labels]
    if span:
        matches = (doc.char_span(*match.span()) for match in re.finditer(re.escape(span), text))
        if not (spans := [found for found in matches if found]):
            raise UserError(f"{span!r} is not a run of whole tokens in the text.")
    explanations = [_likeliest(crfs, found, label) for found in spans]
    shown = [why.describe(top) if features else str(why) for why in explanations]
    print("\n\n".join(shown) or "No entities. Ask about any words with --span.")
