"""spaCy's tokeniser, with the splits that entities need and less time spent in its rules."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import spacy
from spacy import util
from spacy.attrs import ORTH
from spacy.lang.tokenizer_exceptions import URL_PATTERN
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ..base.errors import UserError
from . import markup

TOKENIZER = "wordrep.Tokenizer.v1"
STOCK_TOKENIZER = "spacy.Tokenizer.v1"
STYLES = ("standard", "fine", "tweets")

# spaCy saves a tokeniser's rules and nothing else, so this one records that it cuts markup out.
_READS_MARKUP = "&nbsp;"
_CACHED_CHUNKS = 300_000
# Languages whose rules never split a run of letters.
_WHOLE_WORD_LANGUAGES = ("es", "pt", "en")
_LONGEST_AFFIX = 64
_LETTER = r"[^\W\d_]"
_ACCENT = r"[\u0300-\u036f]"

_PREFIXES = [rf"-+(?=[\"'«“‘¿¡(]|{_LETTER})", "\ufeff"]
_SUFFIXES = [r"(?<=[^-])-+", rf"(?<={_ACCENT})\.", rf"(?<={_ACCENT}[A-Z])\."]
_INFIXES = [r"(?<=\S)[—―](?=\S)", rf"(?<={_LETTER})–(?={_LETTER})"]
_FINE_SUFFIXES = [r"(?<=[^.])\."]
_FINE_INFIXES = [r"(?<=\S)[-‐‑–—:;/()\"](?=\S)", rf"(?<=\d)[.,](?={_LETTER})"]

_PICTURE = "[\u203c\u2049\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2900-\u2bff\U0001f000-\U0001faff]"
_MODIFIED = f"{_PICTURE}[\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_EMOJI = f"[\U0001f1e6-\U0001f1ff]{{2}}|[0-9#*]\ufe0f?\u20e3|{_MODIFIED}(?:\u200d{_MODIFIED})*"
_LINK = r"(?i:https?://|www\.|pic\.twitter\.com/)[!-~]*[A-Za-z0-9/=_#-]"
# What a tweet keeps whole, wherever it stands.
_WHOLE = rf"{_EMOJI}|{_LINK}|(?<!\w)@\w+|#\w+"
_WHOLE_TOKEN = re.compile(f"(?:{_WHOLE})$")


@lru_cache(maxsize=64)
def _spares_plain_words(rule: Any, made_for: tuple[str, str]) -> bool:
    """Whether a compiled rule is made of ours alone. A user's own may split any word."""
    pattern = getattr(getattr(rule, "__self__", None), "pattern", None)
    return pattern is not None and set(pattern.split("|")) <= _own_pieces(*made_for)


@cache
def _own_pieces(language: str, style: str) -> set[str]:
    defaults = util.get_lang_class(language).Defaults
    patterns = (found.pattern for found in _patterns(defaults, style))
    return {piece for pattern in patterns for piece in pattern.split("|")}


@lru_cache(maxsize=8192)
def _suffix_length(search: Any, ending: str) -> int:
    return len(found[0]) if (found := search(ending)) else 0


class MarkupTokenizer(Tokenizer):
    """Gives each piece of markup one token, and applies the rules to the text between."""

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


class QuickTokenizer(MarkupTokenizer):
    """Skips the rules for plain words. spaCy's cache is no help with new words, inside a memory
    zone, or after a doc's first line break."""

    made_for = ("es", "standard")  # language and style

    def is_one_token(self, chunk: str) -> bool:
        """True for most plain words. False says nothing."""
        rules = self.prefix_search, self.suffix_search, self.infix_finditer
        ours = all(_spares_plain_words(rule, self.made_for) for rule in rules)
        return ours and chunk.isalpha() and chunk not in self.rules

    def find_prefix(self, string: str) -> int:
        # The only prefixes that start with a letter are a tweet's links, and those like "US$".
        is_plain = string[:1].isalpha() and "$" not in string and self.made_for[1] != "tweets"
        if (is_plain or string.isalpha()) and _spares_plain_words(
            self.prefix_search, self.made_for
        ):
            return 0
        return super().find_prefix(string)

    def find_suffix(self, string: str) -> int:
        if not _spares_plain_words(self.suffix_search, self.made_for):
            return super().find_suffix(string)
        if string.isalpha():
            return 0
        if string[-1:] in ",.;:" and string[:-1].isalpha():
            return _suffix_length(self.suffix_search, string[-3:])
        return super().find_suffix(string[-_LONGEST_AFFIX:])

    def find_infix(self, string: str) -> list[re.Match[str]]:
        if string.isalpha() and _spares_plain_words(self.infix_finditer, self.made_for):
            return []
        return super().find_infix(string)


def _patterns(defaults: Any, style: str) -> list[re.Pattern[str]]:
    """The prefix, suffix and infix rules."""
    prefixes = [*defaults.prefixes, *_PREFIXES]
    suffixes = [*defaults.suffixes, *_SUFFIXES]
    infixes = [*defaults.infixes, *_INFIXES]
    if style == "fine":
        suffixes += _FINE_SUFFIXES
        infixes += _FINE_INFIXES
    elif style == "tweets":
        for patterns in (prefixes, suffixes, infixes):
            patterns.insert(0, f"(?:{_WHOLE})")
    return [
        util.compile_prefix_regex(prefixes),
        util.compile_suffix_regex(suffixes),
        util.compile_infix_regex(infixes),
    ]


def create_tokenizer(nlp: Language, style: str) -> Callable[[str], Doc]:
    """The fine style also splits initials, and at hyphens, colons and slashes, as forms need.

    The tweets style keeps mentions, hashtags, links and emoji whole, and splits English "don't".
    """
    if style not in STYLES:
        raise UserError(f"The tokeniser's `style` must be one of {STYLES}, not {style!r}.")
    own = nlp.default_config["nlp"]["tokenizer"]
    if own["@tokenizers"] != STOCK_TOKENIZER:  # a language such as Chinese, with no rules to extend
        return util.registry.resolve({"tokenizer": own})["tokenizer"](nlp)
    defaults: Any = nlp.Defaults
    rules, token_match = defaults.tokenizer_exceptions, defaults.token_match
    if style == "fine":
        rules = {word: rule for word, rule in rules.items() if not re.fullmatch(r"\w\.", word)}
    elif style == "tweets":
        english = util.get_lang_class("en").Defaults.tokenizer_exceptions
        rules = {word: rule for word, rule in english.items() if {"'", "’"} & set(word)} | rules
        # spaCy saves only the pattern, and restores it with `match`.
        token_match = _WHOLE_TOKEN.match
    kind = QuickTokenizer if nlp.lang in _WHOLE_WORD_LANGUAGES else MarkupTokenizer
    prefixes, suffixes, infixes = _patterns(defaults, style)
    tokenizer = kind(
        nlp.vocab,
        rules=rules | {_READS_MARKUP: [{ORTH: _READS_MARKUP}]},
        prefix_search=prefixes.search,
        suffix_search=suffixes.search,
        infix_finditer=infixes.finditer,
        token_match=token_match,
        url_match=defaults.url_match,
        max_cache_size=_CACHED_CHUNKS,
    )
    if isinstance(tokenizer, QuickTokenizer):
        tokenizer.made_for = str(nlp.lang), style
    return tokenizer


def has_usual_rules(nlp: Language) -> bool:
    """Whether its affixes are spaCy's or ours, in a language where they spare plain words."""
    tokenizer: Any = nlp.tokenizer
    made_for = getattr(tokenizer, "made_for", (nlp.lang, "standard"))
    affixes = tokenizer.prefix_search, tokenizer.suffix_search, tokenizer.infix_finditer
    keep_whole = {
        getattr(rule, "__self__", rule) for rule in (tokenizer.token_match, tokenizer.url_match)
    }
    usual = (None, _WHOLE_TOKEN.pattern, URL_PATTERN, f"(?u){URL_PATTERN}")
    return (
        made_for[0] in _WHOLE_WORD_LANGUAGES
        and all(_spares_plain_words(rule, made_for) for rule in affixes)
        and all(getattr(rule, "pattern", rule) in usual for rule in keep_whole)
    )


def blank(language: str, tokenizer: dict[str, Any] | None = None) -> Language:
    """An empty pipeline, by default with the recipes' tokeniser."""
    config = {"nlp": {"tokenizer": tokenizer or {"@tokenizers": TOKENIZER}}}
    try:
        return spacy.blank(language, config=config)
    except ImportError as error:
        raise UserError(
            f"spaCy cannot load the language {language!r}. If it has none by that code, give a "
            f"close one such as pt, or xx for any. It says: {error}"
        ) from None


def chunk_splitter(nlp: Language) -> Callable[[str], list[str]]:
    """Splits text without whitespace as the pipeline would, but makes no Doc for a plain word."""
    tokenizer = nlp.tokenizer

    def split(chunk: str) -> list[str]:
        if isinstance(tokenizer, QuickTokenizer) and tokenizer.is_one_token(chunk):
            return [chunk]
        return [token.text for token in tokenizer(chunk)]

    return split
