"""Registration with spaCy.

Every pipeline in the environment imports this module, so each factory imports its own code.
"""

from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

_MIN_DOCS = 3
_SETS_ENTITIES = ["doc.ents", "token.ent_iob", "token.ent_type"]
_READING = {"line_breaks": None, "scorer": {"@scorers": "spacy.ner_scorer.v1"}}
_RECOGNISING = _READING | {"overwrite": None, "threshold": 0.0, "min_docs": _MIN_DOCS}
_TRAINING: dict[str, Any] = {
    "caseless": True,
    "trainer": "lbfgs",
    "scheme": "BILOU",
    "shared_weights": True,
    "l1": 0.0,
    "l2": None,
    "margin": 5.0,
    "miss_margin": 0.0,
    "shrinkage": 0.02,
    "calibrate": True,
    "min_count": 3,
    "max_steps": 51,
    "tolerance": 5e-4,
}
_ENTITY_SCORES = {"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None}


def _take(kind: Any, arguments: dict[str, Any]) -> Any:
    """Return a dataclass of settings, from the factory's arguments of the same names."""
    return kind(**{field.name: arguments[field.name] for field in fields(kind)})


@Language.factory("wordrep_brown", default_config={"attribute": "brown"})
def make_brown(nlp: Language, name: str, attribute: str) -> Pipe:
    from .brown import Brown

    return Brown(nlp, name, attribute)


@Language.factory("wordrep_context", default_config={"attribute": "context"})
def make_context(nlp: Language, name: str, attribute: str) -> Pipe:
    from .context import ContextEncoder

    return ContextEncoder(nlp, name, attribute)


@Language.factory(
    "wordrep_clusters",
    default_config={"attribute": "clusters", "sizes": [500, 1000, 1500, 2000, 3000]},
)
def make_clusters(nlp: Language, name: str, attribute: str, sizes: list[int]) -> Pipe:
    from .clusters import Clusters

    return Clusters(nlp, name, attribute, sizes)


@Language.factory("wordrep_binarized", default_config={"attribute": "binarized"})
def make_binarized(nlp: Language, name: str, attribute: str) -> Pipe:
    from .binarized import Binarized

    return Binarized(nlp, name, attribute)


@Language.factory(
    "wordrep_prototypes",
    default_config={"attribute": "prototypes", "per_tag": 40, "threshold": 0.5, "min_docs": 3},
)
def make_prototypes(
    nlp: Language, name: str, attribute: str, per_tag: int, threshold: float, min_docs: int
) -> Pipe:
    from .prototypes import Prototypes

    return Prototypes(nlp, name, attribute, per_tag, threshold, min_docs)


@Language.factory(
    "wordrep_crf_ner",
    assigns=_SETS_ENTITIES,
    default_score_weights=_ENTITY_SCORES,
    default_config={
        "features": None,
        **_RECOGNISING,
        "find_more": None,
        "spans_key": None,
        "bundled_tables": True,
        **_TRAINING,
    },
)
def make_crf_ner(
    nlp: Language,
    name: str,
    features: list[str | dict[str, Any]] | None,
    overwrite: bool | None,
    threshold: float,
    line_breaks: str | None,
    scorer: Callable[..., dict[str, Any]] | None,
    min_docs: int,
    find_more: float | dict[str, float] | None,
    spans_key: str | None,
    caseless: bool,
    bundled_tables: bool,
    trainer: str,
    scheme: str,
    shared_weights: bool,
    l1: float,
    l2: float | None,
    margin: float,
    miss_margin: float,
    shrinkage: float,
    calibrate: bool,
    min_count: int,
    max_steps: int,
    tolerance: float,
) -> Pipe:
    from ..crf.training import TrainingSettings
    from .bases.recogniser import TaggingSettings
    from .crf_ner import CrfNer

    settings = _take(TaggingSettings, locals()), _take(TrainingSettings, locals())
    return CrfNer(nlp, name, *settings, features, bundled_tables, find_more, spans_key)


@Language.factory(
    "wordrep_details",
    assigns=[*_SETS_ENTITIES, "doc.spans"],
    default_config={"threshold": 0.0, "find_more": None, "spans_key": None, **_READING},
)
def make_details(
    nlp: Language,
    name: str,
    threshold: float,
    find_more: float | dict[str, float] | None,
    spans_key: str | None,
    line_breaks: str | None,
    scorer: Callable[..., dict[str, Any]] | None,
) -> Pipe:
    from ..crf.training import TrainingSettings
    from .bases.recogniser import TaggingSettings
    from .details import Details

    tagging = TaggingSettings(True, threshold, line_breaks, scorer)
    settings = TrainingSettings(**_TRAINING, min_docs=_MIN_DOCS)
    return Details(nlp, name, tagging, settings, None, True, find_more, spans_key)


@Language.factory(
    "wordrep_codeswitch_ner",
    assigns=_SETS_ENTITIES,
    default_score_weights=_ENTITY_SCORES,
    default_config={
        "features": ["internal", "external"],
        "types": True,
        "reduce_tags": False,
        "classifier": "c45",
        "classifier_settings": {},
        **_RECOGNISING,
    },
)
def make_codeswitch_ner(
    nlp: Language,
    name: str,
    features: list[str],
    types: bool,
    reduce_tags: bool,
    classifier: str,
    classifier_settings: dict[str, Any],
    overwrite: bool | None,
    threshold: float,
    line_breaks: str | None,
    scorer: Callable[..., dict[str, Any]] | None,
    min_docs: int,
) -> Pipe:
    from ..codeswitch.stacker import StackerSettings
    from .bases.recogniser import TaggingSettings
    from .codeswitch_ner import CodeswitchNer

    settings = _take(TaggingSettings, locals()), _take(StackerSettings, locals())
    return CodeswitchNer(nlp, name, *settings)


@Language.factory("wordrep_language", assigns=["token._.language"])
def make_language(nlp: Language, name: str) -> Pipe:
    from .language import LanguageIdentifier

    return LanguageIdentifier(nlp, name)


@Language.factory(
    "wordrep_repair",
    assigns=_SETS_ENTITIES,
    default_config={
        "gazetteer_rule": True,
        "min_tokens": 2,
        "max_tokens": 5,
        "capitalised_only": False,
        "de_rule": True,
        "de_words": ["de"],
        "the_rule": True,
        "the_words": ["the"],
        "protect_labels": [],
        **_READING,
    },
)
def make_repair(
    nlp: Language,
    name: str,
    gazetteer_rule: bool,
    min_tokens: int,
    max_tokens: int,
    capitalised_only: bool,
    de_rule: bool,
    de_words: list[str],
    the_rule: bool,
    the_words: list[str],
    protect_labels: list[str],
    line_breaks: str | None,
    scorer: Callable[..., dict[str, Any]] | None,
) -> Pipe:
    from .repair import Repair, RepairSettings

    return Repair(nlp, name, _take(RepairSettings, locals()), line_breaks, scorer)


@registry.tokenizers("wordrep.Tokenizer.v1")
def make_tokenizer(style: str = "standard") -> Callable[[Language], Callable[[str], Doc]]:
    from ..text.tokenizer import create_tokenizer

    return partial(create_tokenizer, style=style)


@registry.readers("wordrep.Corpus.v1")
def make_corpus(
    path: Path | None,
    sentences_per_doc: int = 10,
    keep_pos: bool = False,
    join_contractions: bool = False,
    encoding: str | None = None,
    tag_names: list[str] | str | None = None,
) -> Callable[[Language], Iterable[Example]]:
    from ..base.errors import UserError
    from ..corpus.examples import read_examples

    if path is None:
        raise UserError("The corpus has no path. Give --paths.train and --paths.dev.")
    return partial(
        read_examples,
        path=path,
        sentences_per_doc=sentences_per_doc,
        keep_pos=keep_pos,
        join_contractions=join_contractions,
        encoding=encoding,
        tag_names=tag_names,
    )
