"""`wordrep-ner explain`: the reasons for entities, missed spans and labels."""

import re
from typing import Annotated

import typer

from ..base.errors import UserError
from .options import BundledLang, Code, Model

_FEATURES_SEARCHED = 5000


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
    text_option: Annotated[str | None, typer.Option("--text", help="The same as TEXT.")] = None,
    code: Code = None,
) -> None:
    """Say why entities were found. With no text, list the words that are typical of each label."""
    from ..components.crf_ner import last_crf
    from ..explaining.explanation import typical_words
    from ..pipelines.loading import import_code, load_pipeline

    import_code(code)
    nlp = load_pipeline(model, lang)
    recogniser = last_crf(nlp)
    if recogniser is None:
        raise UserError(f"{model} has no wordrep_crf_ner component to explain.")
    text = text_option if text is None else text
    if text is None:
        if span:
            raise UserError("--span needs the text that it is in.")
        for name in [label] if label else recogniser.labels:
            reasons = recogniser.strongest_features(name, top if features else _FEATURES_SEARCHED)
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
    spans = [ent for ent in doc.ents if ent.label_ in recogniser.labels]
    if span:
        matches = (doc.char_span(*match.span()) for match in re.finditer(re.escape(span), text))
        if not (spans := [found for found in matches if found]):
            raise UserError(f"{span!r} is not a run of whole tokens in the text.")
    explanations = [recogniser.explain(found, label) for found in spans]
    shown = [why.describe(top) if features else str(why) for why in explanations]
    print("\n\n".join(shown) or "No entities. Ask about any words with --span.")
