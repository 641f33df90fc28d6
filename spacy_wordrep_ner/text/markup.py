"""The HTML, Markdown and footnote marks that stand in text without being part of it."""

_BLOCK = (
    "address|article|aside|blockquote|body|br|button|caption|center|dd|div|dl|dt|figcaption|figure"
    "|footer|form|h[1-6]|head|header|hr|html|iframe|input|label|li|link|main|meta|nav|ol|option|p"
    "|pre|section|select|table|tbody|td|tfoot|th|thead|title|tr|ul"
)
_INLINE = (
    "a|abbr|b|cite|code|del|em|font|i|img|ins|mark|q|s|small|span|strong|sub|sup|time|u|wbr|o:p"
)
_CODE = "script|style"

# A tag with attributes holds spaces, so it is several tokens, and these match only the first.
BLOCK_TAG = rf"(?i:</?(?:{_BLOCK}|{_CODE}|!doctype)(?:/?>|$))"
OPENING_TAG = rf"(?i:<(?:{_INLINE})(?:/?>|$))"
CLOSING_TAG = rf"(?i:</(?:{_INLINE})>)"
END_OF_TAG = r"[\"']/?>|/>|-->"
CODE_START = rf"(?i:<(?:{_CODE})>?|<!--)"
CODE_END = rf"(?i:</(?:{_CODE})>|-->)"

LINK_TARGET = r"\]\([^)\s]*\)?"
EMPHASIS = r"\*\*+|__+|~~|`+"
FOOTNOTE = r"[¹²³⁰⁴-⁹]+|\[\^?\d{1,3}(?:[,–-]\d{1,3})*\]|[®™]"
SPACE_ENTITY = r"&(?:nbsp|ensp|emsp|thinsp|#160|#[xX][aA]0);"
PUNCTUATION_ENTITY = r"&(?:quot|lt|gt|[lr]aquo|[lr][sd]quo|[mn]dash|hellip|iexcl|iquest|#34);"
LETTER_ENTITY = r"&(?:[A-Za-z](?:acute|grave|tilde|circ|uml|cedil)|amp|apos|#\d+|#[xX]\w+);"

# What the tokeniser cuts out of a word, wherever it stands, and the characters that it starts with.
MARKUP = "|".join(
    [
        *(BLOCK_TAG, OPENING_TAG, CLOSING_TAG, END_OF_TAG, "<!--", LINK_TARGET, EMPHASIS),
        *(FOOTNOTE, SPACE_ENTITY, PUNCTUATION_ENTITY, r"\|"),
    ]
)
MARKUP_CHARACTERS = r"<>\]*_~`&|¹²³⁰⁴-⁹®™"
