"""Rejoining the Portuguese contractions that treebanks split: `de o` back to `do`."""

from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

from spacy.tokens import Doc

from .records import Sentence, Tokenised
from .tags import UNKNOWN, TokenSpan


def _inflected(stem: str) -> list[str]:
    return [stem + ending for ending in ("e", "a", "es", "as")]


_SAMPLE_WORDS = 20_000
_ARTICLES = ["o", "a", "os", "as"]
_POINTING = [*_inflected("aquel"), "aquilo"]
_PRONOUNS = [*_inflected("el"), *_inflected("est"), *_inflected("ess"), "isto", "isso", *_POINTING]

# "de um" and "em um" stay apart: Brazilian text mostly writes them so.
_CONTRACTIONS = (
    {("de", word): "d" + word for word in [*_ARTICLES, *_PRONOUNS, "aqui", "ali", "aí"]}
    | {("em", word): "n" + word for word in [*_ARTICLES, *_PRONOUNS]}
    | {("por", word): "pel" + word for word in _ARTICLES}
    | {("a", word): "a" + word for word in ("o", "os")}
    | {("a", word): "à" + word[1:] for word in ["a", "as", *_POINTING]}
)


def has_split_contractions(docs: Iterable[Doc]) -> bool:
    """Return whether the first words have more pairs such as "de o" than words such as "do"."""
    words = list(islice((token.lower_ for doc in docs for token in doc), _SAMPLE_WORDS))
    joined = set(_CONTRACTIONS.values())
    return sum(pair in _CONTRACTIONS for pair in pairwise(words)) > sum(w in joined for w in words)


def _rejoin(sentence: Sentence) -> Sentence:
    words: list[str] = []
    places = []  # of each old token among the new
    joined = False
    for word in sentence.words:
        contraction = None
        # A capital marks an article that belongs to a name, as in "de O Globo".
        if (
            words
            and not joined
            and (word.islower() or (words[-1].isupper() and len(words[-1]) > 1))
        ):
            contraction = _CONTRACTIONS.get((words[-1].lower(), word.lower()))
        if joined := contraction is not None:
            case = (
                str.upper if word.isupper() else str.capitalize if words[-1][0].isupper() else str
            )
            words[-1] = case(contraction or "")
        else:
            words.append(word)
        places.append(len(words) - 1)
    if len(words) == len(sentence.words):
        return sentence._replace(parts_of_speech=None)
    last_parts = {place: old for old, place in enumerate(places)}.values()
    spaces = sentence.spaces and [sentence.spaces[old] for old in last_parts]
    return Sentence(words, joined_spans(sentence.spans, places), None, spaces)


def joined_spans(spans: Iterable[TokenSpan], places: Sequence[int]) -> list[TokenSpan]:
    """Return spans after words were joined, where `places` gives each old word's new number."""
    moved = []
    for start, end, label in spans:
        # A contraction belongs where its preposition did.
        first = places[start] + (start > 0 and places[start - 1] == places[start])
        if first <= places[end - 1]:
            moved.append((first, places[end - 1] + 1, label))
        else:
            moved.append((first - 1, first, UNKNOWN))
    return moved


def rejoin_contractions(document: Tokenised) -> Tokenised:
    return document._replace(sentences=[_rejoin(sentence) for sentence in document.sentences])
