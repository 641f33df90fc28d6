"""spaCy's tokeniser, with the splits that entities need and less time spent in its rules."""

import re
from collections.abc import Callable
from typing import Any

import spacy
from spacy import util
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

TOKENIZER = "wordrep.Tokenizer.v1"
STOCK_TOKENIZER = "spacy.Tokenizer.v1"
STYLES = ("standard", "fine", "tweets")

_CACHED_CHUNKS = 300_000
# Languages whose rules never split a run of letters.
_WHOLE_WORD_LANGUAGES = ("es", "pt", "en")
_LONGEST_AFFIX = 64
_LETTER = r"[^\W\d_]"
_ACCENT = r"[\u0300-\u036f]"

_PREFIXES = [rf"-+(?=[\"'«“‘¿¡(]|{_LETTER})", "\ufeff"]
_SUFFIXES = [r"(?<=[^-])-+", rf"(?<={_ACCENT})\.", rf"(?<={_ACCENT}[A-Z])\."]
_FINE_SUFFIXES = [r"(?<=[^.])\."]
_FINE_INFIXES = [r"(?<=\S)[-‐‑–—:;/()\"](?=\S)", rf"(?<=\d)[.,](?={_LETTER})"]

_PICTURE = "[\u203c\u2049\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2900-\u2bff\U0001f000-\U0001faff]"
_MODIFIED = f"{_PICTURE}[\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_EMOJI = f"[\U0001f1e6-\U0001f1ff]{{2}}|[0-9#*]\ufe0f?\u20e3|{_MODIFIED}(?:\u200d{_MODIFIED})*"
_LINK = r"(?i:https?://|www\.|pic\.twitter\.com/)[!-~]*[A-Za-z0-9/=_#-]"
# What a tweet keeps whole, wherever it stands.
_WHOLE = rf"{_EMOJI}|{_LINK}|(?<!\w)@\w+|#\w+"


class QuickTokenizer(Tokenizer):
    """Skips the rules for plain words. spaCy's cache is no help with new words, inside a memory
    zone, or after a doc's first line break."""

    def find_prefix(self, string: str) -> int:
        return 0 if string.isalpha() else super().find_prefix(string)

    def find_suffix(self, string: str) -> int:
        if string.isalpha():
            return 0
        if string[-1:] in ",.;:" and string[:-1].isalpha():
            return super().find_suffix(string[-3:])
        return super().find_suffix(string[-_LONGEST_AFFIX:])

    def find_infix(self, string: str) -> list[re.Match[str]]:
        return [] if string.isalpha() else super().find_infix(string)


def create_tokenizer(nlp: Language, style: str) -> Callable[[str], Doc]:
    """The fine style also splits initials, and at hyphens, colons and slashes, as forms need.

    The tweets style keeps mentions, hashtags, links and emoji whole, and splits English "don't".
    """
    if style not in STYLES:
        raise ValueError(f"The tokeniser's `style` must be one of {STYLES}, not {style!r}.")
    own = nlp.default_config["nlp"]["tokenizer"]
    if own["@tokenizers"] != STOCK_TOKENIZER:  # a language such as Chinese, with no rules to extend
        return util.registry.resolve({"tokenizer": own})["tokenizer"](nlp)
    defaults: Any = nlp.Defaults
    rules, token_match = defaults.tokenizer_exceptions, defaults.token_match
    prefixes, suffixes = [*defaults.prefixes, *_PREFIXES], [*defaults.suffixes, *_SUFFIXES]
    infixes = list(defaults.infixes)
    if style == "fine":
        rules = {word: rule for word, rule in rules.items() if not re.fullmatch(r"\w\.", word)}
        suffixes += _FINE_SUFFIXES
        infixes += _FINE_INFIXES
    elif style == "tweets":
        english = util.get_lang_class("en").Defaults.tokenizer_exceptions
        rules = {word: rule for word, rule in english.items() if {"'", "’"} & set(word)} | rules
        for patterns in (prefixes, suffixes, infixes):
            patterns.insert(0, f"(?:{_WHOLE})")
        # spaCy saves only the pattern, and restores it with `match`.
        token_match = re.compile(f"(?:{_WHOLE})$").match
    kind = QuickTokenizer if nlp.lang in _WHOLE_WORD_LANGUAGES else Tokenizer
    return kind(
        nlp.vocab,
        rules=rules,
        prefix_search=util.compile_prefix_regex(prefixes).search,
        suffix_search=util.compile_suffix_regex(suffixes).search,
        infix_finditer=util.compile_infix_regex(infixes).finditer,
        token_match=token_match,
        url_match=defaults.url_match,
        max_cache_size=_CACHED_CHUNKS,
    )


def blank(language: str, tokenizer: dict[str, Any] | None = None) -> Language:
    """An empty pipeline, by default with the recipes' tokeniser."""
    config = {"nlp": {"tokenizer": tokenizer or {"@tokenizers": TOKENIZER}}}
    try:
        return spacy.blank(language, config=config)
    except ImportError as error:
        raise ValueError(
            f"spaCy cannot load the language {language!r}. If it has none by that code, give a "
            f"close one such as pt, or xx for any. It says: {error}"
        ) from None


def chunk_splitter(nlp: Language) -> Callable[[str], list[str]]:
    """Splits text without whitespace as the pipeline would, but makes no Doc for a plain word."""
    quick = isinstance(nlp.tokenizer, Tokenizer) and nlp.lang in _WHOLE_WORD_LANGUAGES
    exceptions = getattr(nlp.tokenizer, "rules", ())

    def split(chunk: str) -> list[str]:
        if quick and chunk.isalpha() and chunk not in exceptions:
            return [chunk]
        return [token.text for token in nlp.tokenizer(chunk)]

    return split
