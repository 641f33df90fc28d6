"""The tokeniser's rules, as data: what each style adds to those of spaCy's language.

A pipeline saves its rules, so a change here reaches only new pipelines.
"""

import re
from functools import cache
from typing import NamedTuple

from spacy import util
from spacy.lang.tokenizer_exceptions import URL_PATTERN

# In these languages, no rule of spaCy's or ours splits a run of letters.
_WHOLE_WORD_LANGUAGES = ("es", "pt", "en")

_LETTER, _LOWER, _UPPER = r"[^\W\d_]", "[a-zß-öø-ÿ]", "[A-ZÀ-ÖØ-Þ]"
_ACCENT = r"[\u0300-\u036f]"
# Marks of writing direction and zero-width spaces, which chat programs put around names, and the
# codes that colour a log.
INVISIBLE = "(?:[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]|\x1b\\[[0-9;]{0,20}m)"

_PICTURE = "[\u203c\u2049\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2900-\u2bff\U0001f000-\U0001faff]"
_MODIFIED = f"{_PICTURE}[\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_EMOJI = f"[\U0001f1e6-\U0001f1ff]{{2}}|[0-9#*]\ufe0f?\u20e3|{_MODIFIED}(?:\u200d{_MODIFIED})*"
_TWEETED_LINK = r"(?i:https?://|www\.|pic\.twitter\.com/)[!-~]*[A-Za-z0-9/=_#-]"
_WHOLE_IN_TWEETS = rf"{_EMOJI}|{_TWEETED_LINK}|(?<!\w)@\w+|#\w+"
WHOLE_TWEET_TOKEN = re.compile(f"(?:{_WHOLE_IN_TWEETS})$")

# Each starts only where a run of its characters does, so a search takes linear time.
EMAIL = r"(?<![\w.+-])[\w.+-]+@[\w-]+\.\w+(?:[.-](?![A-Z][a-z])\w+)*"
_PATH = rf"""(?:[^\s"<>{{}}|\\^,;]|[,;](?!{_UPPER}{_LOWER}))*[\w/=#-]"""
# Any other ending is more likely a word after a full stop, as in "soy marta.vivo en lima".
_DOMAINS = (
    "com|org|net|edu|gov|gob|int|info|biz|io|ai|app|dev|ly|tv|fm|eu|cat|es|pt|br|mx|ar|cl|co|pe"
    "|uy|ec|bo|py|cr|cu|gt|hn|sv|pr|uk|us|ca|fr|it|ru|cn|jp"
)
LINK = (
    rf"(?<![A-Za-z])(?i:[a-z]{{2,10}}://|www\.){_PATH}"
    rf"|(?<![\w.-])[\w-]+(?:\.[\w-]+)*\.(?:{_DOMAINS})\b(?:(?::\d+)?/{_PATH})?"
)
# It takes the place of spaCy's pattern, which reads `Zabala<mz@a.es` as one address.
WHOLE_ADDRESS = re.compile(f"(?:{EMAIL}|{LINK})$")
# As JSON and logs write them. Before a letter in lower case, `\n` may begin a folder's name.
_ESCAPE = rf"""\\[nrt](?!{_LOWER})|(?<=[.,:;!?])\\[nrt]|(?<=\\[nrt])\\[nrt]|\\["'/]|%20"""
_NOT_AN_ESCAPED_LETTER = r"(?<!\\u00..)(?<!%..)"
# Taken off one at a time, these would take quadratic time.
_LONG_RUN = r"(?:\\[nrt]|%20|[^\w\s]|_){24,}"

# Abbreviated names. As whole tokens, their full stops end no sentence.
SHORT_NAMES = """
    Fdez. Glez. Gzlez. Hdez. Hndez. Mtez. Mtnez. Mnez. Rguez. Rdez. Rdguez. Dguez. Gtrez. Jnez.
    Schez. Vzquez. Fco. Gpe. Gmo. Mª.
""".split()  # noqa: SIM905


class AffixRules(NamedTuple):
    """Patterns for what is split off the start of a chunk, off its end, and inside it."""

    prefixes: list[str]
    suffixes: list[str]
    infixes: list[str]

    def then(self, other: "AffixRules") -> "AffixRules":
        return AffixRules(*(own + more for own, more in zip(self, other, strict=True)))

    def patterns(self) -> tuple[str, str, str]:
        """Return the three patterns that spaCy's `compile_prefix_regex` and its like compile."""
        prefixes, suffixes, infixes = ([rule for rule in rules if rule.strip()] for rules in self)
        return (
            "|".join(f"^{rule}" for rule in prefixes),
            "|".join(f"{rule}$" for rule in suffixes),
            "|".join(infixes),
        )


_NONE = AffixRules([], [], [])
_DASHES = AffixRules(
    [rf"-+(?=[\"'«“‘¿¡(]|{_LETTER})", "\ufeff"],
    [r"(?<=[^-])-+", rf"(?<={_ACCENT})\.", rf"(?<={_ACCENT}[A-Z])\."],
    [r"(?<=\S)[—―](?=\S)", rf"(?<={_LETTER})–(?={_LETTER})"],
)
_FINE = AffixRules(
    [], [r"(?<=[^.])\."], [r"(?<=\S)[-‐‑–—:;/()\"](?=\S)", rf"(?<=\d)[.,](?={_LETTER})"]
)
# What goes before the language's own rules, and what comes after them.
STYLES = {
    "standard": (_NONE, _DASHES),
    "fine": (_NONE, _DASHES.then(_FINE)),
    "tweets": (AffixRules(*[[f"(?:{_WHOLE_IN_TWEETS})"]] * 3), _DASHES),
}

# Names are glued to punctuation in JSON, logs, form fields, and chat typed without spaces.
_KEPT_WHOLE = AffixRules([_LONG_RUN], [_LONG_RUN], [EMAIL, LINK, r"(?<!\w)@\w+", _ESCAPE])
_GLUE = AffixRules(
    [INVISIBLE, f"(?:{_ESCAPE})", rf"[/~](?={_LETTER})", rf"\.(?={_UPPER})", r"\\(?!u00)"],
    [INVISIBLE, f"(?:{_ESCAPE})", rf"(?<={_LETTER})['’]s", rf"(?<={_LETTER})[=/~]", r"\\"],
    [
        INVISIBLE,
        r"""["<>{}\[\]()=;!?¿¡«»“”^~•]""",
        r"\\(?!u00)",
        r"(?<!\d)[,:/]|[,:/](?!\d)",
        r"(?<!\w)['‘’]|['‘’](?!\w)",
        r"&(?=\w+=)|--+",
        rf"(?<={_LETTER})[_*+]+(?=\w)|(?<=\d)[_*+]+(?={_LETTER})|#(?={_LETTER})",
        rf"\.(?={_UPPER}{_LOWER})|(?<={_LOWER}{{2}})\.(?={_LOWER}{{2}}|\d)",
        rf"(?<={_UPPER}{{3}})\.(?={_UPPER}{{3}})|(?<=\W)\.|\.(?=\W)",
        rf"(?<={_LETTER}{{3}})-(?=\d{{3}})|(?<=\d{{3}})-(?={_LETTER}{{3}})|(?<=\W)-(?={_LETTER})",
        rf"(?:(?<=\.[a-z]{{2}})|(?<=\.[a-z]{{3}}))-(?={_UPPER}{_LOWER})",  # after a domain
    ],
)


def _stock(language: str) -> AffixRules:
    defaults = util.get_lang_class(language).Defaults
    return AffixRules(*(list(getattr(defaults, kind) or ()) for kind in AffixRules._fields))


def _styled(stock: AffixRules, style: str) -> AffixRules:
    before, after = STYLES[style]
    return before.then(stock).then(after)


def affixes_for(language: str, style: str) -> AffixRules:
    """Return the rules of a new tokeniser."""
    stock = _stock(language)
    # The "m" of `Bel\u00e9m` is no unit after a number.
    suffixes = [
        rule.replace("(?<=[0-9])", f"(?<=[0-9]){_NOT_AN_ESCAPED_LETTER}") for rule in stock.suffixes
    ]
    # Tried from every letter, the Portuguese rule for hyphens takes quadratic time. And it would
    # keep a phone number with the name before it.
    infixes = [rule.replace(r"(\w+-", r"(?<!\w)(\w+-(?!\d{3})") for rule in stock.infixes]
    return _styled(_KEPT_WHOLE.then(AffixRules(stock.prefixes, suffixes, infixes)), style).then(
        _GLUE
    )


@cache
def known_patterns(language: str) -> frozenset[str]:
    """Return the patterns that are known never to split a run of letters.

    They are spaCy's, ours, and ours as pipelines of formats 1 and 2 saved them.
    """
    if language not in _WHOLE_WORD_LANGUAGES:
        return frozenset()
    stock = _stock(language)
    every = [stock, *(_styled(stock, style) for style in STYLES)]
    every += [affixes_for(language, style) for style in STYLES]
    whole = [WHOLE_TWEET_TOKEN.pattern, WHOLE_ADDRESS.pattern, URL_PATTERN, f"(?u){URL_PATTERN}"]
    return frozenset([*whole, *(pattern for rules in every for pattern in rules.patterns())])
