"""Noticing that a corpus is not in the language whose tokeniser a recipe has."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from spacy import util
from spacy.tokens import Doc

_SAMPLE_WORDS = 20_000
_FEWEST_WORDS = 8
# About half of all words are their language's stop words, and a quarter a close language's.
_SURELY_OWN = 0.42
_LANGUAGES = ("es", "pt", "en", "fr", "it", "ca", "de", "nl", "ro", "pl", "tr", "id", "sv", "cs")
_LAST_LATIN = "\u024f"


def other_language(docs: Iterable[Doc], expected: str, also: Iterable[str] = ()) -> str | None:
    """Return a language that fits far better than `expected` and `also`, or "xx" for a script."""
    words = Counter(islice((t.lower_ for doc in docs for t in doc if t.is_alpha), _SAMPLE_WORDS))
    if sum(n for word, n in words.items() if word[0] > _LAST_LATIN) > words.total() / 2:
        return "xx"

    def stop_words(language: str) -> set[str]:
        return words.keys() & util.get_lang_class(language).Defaults.stop_words

    def count(found: set[str]) -> int:
        return sum(words[word] for word in found)

    own = stop_words(expected).union(*map(stop_words, also))
    if count(own) >= _SURELY_OWN * words.total():
        return None
    best = max(_LANGUAGES, key=lambda language: count(stop_words(language)))
    lead, against = count(stop_words(best) - own), count(own - stop_words(best))
    return best if lead >= max(3 * against, _FEWEST_WORDS, words.total() / 10) else None
