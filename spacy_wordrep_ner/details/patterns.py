"""The details that need no context: addresses on the net, and numbers that check themselves."""

import ipaddress
import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib import import_module
from string import ascii_letters, digits
from typing import NamedTuple

from ..text.token_rules import EMAIL, LINK

Check = Callable[[str], bool]


class Pattern(NamedTuple):
    label: str
    what: str  # for explanations
    # A regular expression for a text in which each digit is written 9, and each letter A.
    form: str
    holds: Check
    # Whether chance hardly ever gives this. If not, the model's reading of the context comes first.
    is_sure: bool = True


def _stdnum(*modules: str) -> Check:
    return lambda text: any(import_module(f"stdnum.{name}").is_valid(text) for name in modules)


def _card(text: str) -> bool:
    number = re.sub(r"\D", "", text)
    return "22" <= number < "7" and _stdnum("luhn")(number)


def _phone(*regions: str | None) -> Check:
    """Return a test for a number in use in some region. With None, any whole one does."""

    def holds_in(text: str, region: str | None) -> bool:
        import phonenumbers

        try:
            number = phonenumbers.parse(text, region)
        except phonenumbers.NumberParseException:
            return False
        length = phonenumbers.is_possible_number_with_reason(number)
        is_whole = length == phonenumbers.ValidationResult.IS_POSSIBLE
        return is_whole and (region is None or phonenumbers.is_valid_number(number))

    return lambda text: any(holds_in(text, region) for region in regions)


def _ip(text: str) -> bool:
    try:
        return bool(ipaddress.ip_address(text))
    except ValueError:
        return False


_NUMBERS = [
    Pattern("ACCOUNT", "an IBAN", r"AA99(?:[ -]?[9A]{4}){2,7}(?:[ -]?[9A]{1,3})?", _stdnum("iban")),
    Pattern("ACCOUNT", "a Spanish account", r"9{4}[ -]?9{4}[ -]?99[ -]?9{10}", _stdnum("es.ccc")),
    Pattern("ACCOUNT", "an Argentine CBU", r"9{8}[ -]?9{14}", _stdnum("ar.cbu")),
    Pattern("ACCOUNT", "a card number", r"9{4}([ -])(?:9{4}\1){2}9{4}|9{15,16}", _card),
    Pattern("ACCOUNT", "a card number", r"9{4}[ -]9{6}[ -]9{4,5}", _card),
    Pattern("ID", "a Spanish DNI", r"9{7,8}-?A", _stdnum("es.dni")),
    Pattern(
        "ID", "a Spanish DNI", r"99\.999\.999-?A", lambda t: _stdnum("es.dni")(t.replace(".", ""))
    ),
    Pattern("ID", "a Spanish NIE or NIF", r"A-?9{7}-?[9A]", _stdnum("es.nif")),
    Pattern("ID", "a Portuguese NIF", r"AA9{9}", _stdnum("pt.nif")),
    Pattern("ID", "a Portuguese citizen card", r"9{8} ?9 ?AA9", _stdnum("pt.cc")),
    Pattern("ID", "a Brazilian CPF", r"999\.?999\.?999-99", _stdnum("br.cpf")),
    Pattern("ID", "a Brazilian CNPJ", r"[9A]{2}(?:\.?[9A]{3}){2}/[9A]{4}-?99", _stdnum("br.cnpj")),
    Pattern("ID", "a Mexican CURP", r"A{4}9{6}A{6}[9A]9", _stdnum("mx.curp")),
    Pattern("ID", "a Mexican RFC", r"A{3,4}-?9{6}-?[9A]{3}", _stdnum("mx.rfc")),
    Pattern("ID", "an Argentine CUIT", r"99-9{8}-9", _stdnum("ar.cuit")),
    Pattern(
        "ID",
        "a Chilean RUT",
        r"99?\.999\.999-[9A]|9{7,8}-A",
        lambda t: _stdnum("cl.rut")(t.replace(".", "")),
    ),
    Pattern("ID", "a Colombian NIT", r"999\.999\.999-9", _stdnum("co.nit")),
    Pattern("ID", "a US Social Security number", r"999-99-9999", _stdnum("us.ssn", "us.itin")),
    Pattern("PHONE", "a phone number", r"(?:\+|\(\+) ?9[9 ().-]{6,20}9", _phone(None)),
    Pattern(
        "ID",
        "a national identifier",
        r"9{7,9}-9|9{11}|[9A]{12}99",
        _stdnum("br.cpf", "br.cnpj", "ar.cuit", "pe.ruc", "pe.cui", "cl.rut", "co.nit"),
        is_sure=False,
    ),
    Pattern("ACCOUNT", "a card number", r"9{13,19}", _card, is_sure=False),
    Pattern(
        "PHONE",
        "a phone number",
        r"(?:\(9{2,3}\) ?|9{1,3}[ .-])9{3,5}[ .-]9{4}|\(9{2,3}\) ?9{7,9}",
        _phone("BR", "US", "MX", "AR", "CO", "CL"),
        is_sure=False,
    ),
    Pattern(
        "PHONE",
        "a phone number",
        r"999 999 999|999 99 99 99|99 999 99 99",
        _phone("ES", "PT", "PE"),
        is_sure=False,
    ),
    Pattern("URL", "an IP address", r"(?:9{1,3}\.){3}9{1,3}", _ip, is_sure=False),
    Pattern("URL", "an IP address", r"[9A]{1,4}(?::[9A]{0,4}){3,7}", _ip),
]
_ON_THE_NET = {
    "email": Pattern("EMAIL", "an e-mail address", EMAIL, bool),
    # With a capital, as in "Amazon.com", a bare domain is more likely a name.
    "link": Pattern("URL", "a link", LINK, lambda text: "/" in text or not text.istitle()),
    "handle": Pattern("URL", "a handle", r"(?<![\w.])@[^\W\d]\w+(?:\.[a-z\d]\w*)*", bool),
}
_TO_FORM = str.maketrans(digits + ascii_letters + "Ññ\xa0–", "9" * 10 + "A" * 54 + " -")
_MAY_BE_ON_THE_NET = re.compile(r"@|\.[A-Za-z]{2}")
# Not a part of a longer number or word.
_WHOLE = r"(?<![9A])(?<!9[.,/-])(?:{})(?![9A]|[.,/-]9)"
# How many of its last groups a match may have taken from what follows it.
_MOST_RUN_ON = 2


@cache
def _compiled() -> tuple[re.Pattern[str], list[re.Pattern[str]]]:
    net = "|".join(f"(?P<{name}>{pattern.form})" for name, pattern in _ON_THE_NET.items())
    return re.compile(net), [re.compile(_WHOLE.format(pattern.form)) for pattern in _NUMBERS]


@lru_cache(maxsize=20_000)
def _number_matches(form: str) -> list[tuple[int, int, Pattern]]:
    found = []
    for pattern, regex in zip(_NUMBERS, _compiled()[1], strict=True):
        for match in regex.finditer(form):
            start, end = match.span()
            for _ in range(_MOST_RUN_ON + 1):
                if end > start and regex.fullmatch(form, start, end):
                    found.append((start, end, pattern))
                end = form.rfind(" ", start, max(end, start))
    return found


def candidates(text: str) -> Iterator[tuple[int, int, Pattern]]:
    """Yield the start, end and pattern of all that has a known form, the surest first.

    The caller asks whether each `holds`, which takes far longer.
    """
    if _MAY_BE_ON_THE_NET.search(text):
        for match in _compiled()[0].finditer(text):
            yield *match.span(), _ON_THE_NET[str(match.lastgroup)]
    yield from _number_matches(text.translate(_TO_FORM))
