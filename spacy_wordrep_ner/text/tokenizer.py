"""spaCy's tokeniser, with the splits that entities need and less time spent in its rules."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import spacy
from spacy import util
from spacy.attrs import ORTH
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ..base.errors import UserError
from . import markup, token_rules

TOKENIZER = "wordrep.Tokenizer.v1"
STOCK_TOKENIZER = "spacy.Tokenizer.v1"
# The attributes of a tokeniser that hold its patterns.
RULE_NAMES = ("prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match")

# spaCy saves a tokeniser's rules and nothing else, so this one records that it cuts markup out.
_READS_MARKUP = "&nbsp;"
_CACHED_CHUNKS = 300_000
_LONGEST_SUFFIX = 64


@lru_cache(maxsize=64)
def _is_known(rule: Callable[[str], object] | None, language: str) -> bool:
    """Return whether a compiled rule is spaCy's or ours. A user's own may split any word."""
    pattern = getattr(getattr(rule, "__self__", None), "pattern", None)
    return pattern in token_rules.known_patterns(language)


def has_known_rules(tokenizer: Tokenizer, language: str) -> bool:
    """Return whether the tokeniser's patterns treat all runs of letters alike."""
    rules = (getattr(tokenizer, name) for name in RULE_NAMES)
    return all(_is_known(rule, language) for rule in rules if rule)


@lru_cache(maxsize=8192)
def _suffix_length(search: Callable[[str], re.Match[str] | None], ending: str) -> int:
    return len(found[0]) if (found := search(ending)) else 0


class MarkupTokenizer(Tokenizer):
    """Gives each piece of markup one token, and applies the rules to the text between.

    It skips the rules for plain words. spaCy's cache is no help with new words, inside a memory
    zone, or after a doc's first line break.
    """

    language = "xx"

    @property
    def reads_markup(self) -> bool:
        return _READS_MARKUP in self.rules

    def __call__(self, text: str) -> Doc:
        if not self.reads_markup or not (marks := list(markup.cut_out(text))):
            return super().__call__(text)
        words, spaces, done = list[str](), list[bool](), 0
        for start, end in [*marks, (len(text), len(text))]:
            for token in super().__call__(text[done:start]) if start > done else ():
                words.append(token.text)
                spaces.append(bool(token.whitespace_))
            if end > start:
                words.append(text[start:end])
                spaces.append(text[end : end + 1] == " ")
                done = end + spaces[-1]
        return Doc(self.vocab, words, spaces)

    def find_prefix(self, string: str) -> int:
        if not _is_known(self.prefix_search, self.language):
            return super().find_prefix(string)
        # A search would try every rule at every character.
        found = not string.isalpha() and self.prefix_search.__self__.match(string)
        return found.end() if found else 0

    def find_suffix(self, string: str) -> int:
        if not _is_known(self.suffix_search, self.language):
            return super().find_suffix(string)
        if string.isalpha():
            return 0
        if string[-1:] in ",.;:" and string[:-1].isalpha():
            return _suffix_length(self.suffix_search, string[-3:])
        return super().find_suffix(string[-_LONGEST_SUFFIX:])

    def find_infix(self, string: str) -> list[re.Match[str]]:
        if string.isalpha() and _is_known(self.infix_finditer, self.language):
            return []
        return super().find_infix(string)

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__()[:2], vars(self)


def _special_cases(nlp: Language, style: str) -> dict[str, Any]:
    cases = dict(nlp.Defaults.tokenizer_exceptions or {})
    if style == "fine":
        cases = {word: case for word, case in cases.items() if not re.fullmatch(r"\w\.", word)}
    elif style == "tweets":
        english = util.get_lang_class("en").Defaults.tokenizer_exceptions
        cases = {word: case for word, case in english.items() if {"'", "’"} & set(word)} | cases
    names = token_rules.SHORT_NAMES
    whole = [*names, *map(str.upper, names), *map(str.lower, names), _READS_MARKUP]
    return {word: [{ORTH: word}] for word in whole} | cases


def create_tokenizer(nlp: Language, style: str) -> Callable[[str], Doc]:
    """Return our tokeniser for the pipeline's language, in one of `token_rules.STYLES`.

    The fine style also splits initials, and at hyphens, colons and slashes, as forms need.
    The tweets style keeps mentions, hashtags, links and emoji whole, and splits English "don't".
    """
    if style not in (styles := tuple(token_rules.STYLES)):
        raise UserError(f"The tokeniser's `style` must be one of {styles}, not {style!r}.")
    own = nlp.default_config["nlp"]["tokenizer"]
    if own["@tokenizers"] != STOCK_TOKENIZER:  # a language such as Chinese, with no rules to extend
        return util.registry.resolve({"tokenizer": own})["tokenizer"](nlp)
    patterns = token_rules.affixes_for(str(nlp.lang), style).patterns()
    prefixes, suffixes, infixes = map(re.compile, patterns)
    in_tweets = token_rules.WHOLE_TWEET_TOKEN.match
    tokenizer = MarkupTokenizer(
        nlp.vocab,
        prefix_search=prefixes.search,
        suffix_search=suffixes.search,
        infix_finditer=infixes.finditer,
        # spaCy saves only the patterns of these two, and restores them with `match`.
        token_match=in_tweets if style == "tweets" else nlp.Defaults.token_match,
        url_match=token_rules.WHOLE_ADDRESS.match,
        max_cache_size=_CACHED_CHUNKS,
    )
    tokenizer.language = str(nlp.lang)
    tokenizer.rules = _special_cases(nlp, style)
    return tokenizer


def blank(language: str, tokenizer: dict[str, Any] | None = None) -> Language:
    """Return an empty pipeline, by default with the recipes' tokeniser."""
    config = {"nlp": {"tokenizer": tokenizer or {"@tokenizers": TOKENIZER}}}
    try:
        return spacy.blank(language, config=config)
    except ImportError as error:
        raise UserError(
            f"spaCy cannot load the language {language!r}. If it has none by that code, give a "
            f"close one such as pt, or xx for any. It says: {error}"
        ) from None


def split_at_spaces() -> Language:
    """Return a pipeline for text that is tokenised already."""
    nlp = spacy.blank("xx")
    nlp.tokenizer = Tokenizer(nlp.vocab)
    return nlp
