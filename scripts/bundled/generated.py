"""Forms, JSON, logs, chat and headlines, made from the patterns in assets/written/patterns.

The patterns also write titles and lists around the names of real text.
"""

import random
import re
import string
import unicodedata
from collections import defaultdict

from faker import Faker
from num2words import num2words
from tokenising import language_of
from written import WRITTEN, read_marked, unmarked

# Each country's share of the documents, and the locale that its language and names come from.
_COUNTRIES = {
    "ES": (0.11, "es_ES"),
    "MX": (0.09, "es_MX"),
    "AR": (0.08, "es_AR"),
    "CO": (0.08, "es_CO"),
    "CL": (0.06, "es_CL"),
    "PE": (0.06, "es_MX"),
    "BR": (0.17, "pt_BR"),
    "PT": (0.08, "pt_PT"),
    "US": (0.19, "en_US"),
    "GB": (0.05, "en_GB"),
    "IN": (0.03, "en_IN"),
}
# People and addresses from these turn up in anyone's forms.
_FOREIGN = "cs_CZ da_DK de_DE et_EE fi_FI fr_FR hr_HR hu_HU id_ID it_IT nl_NL no_NO pl_PL ro_RO "
_FOREIGN += "sl_SI sv_SE tr_TR"
_SLOT = re.compile(r"‹(?:=([^›]+)|(?:(\w+):)?(\w+)(#\d)?)›")
_MASKS = {
    "#": string.digits,
    "%": "123456789",
    "?": string.ascii_uppercase,
    "*": string.ascii_uppercase + 2 * string.digits,
}
_LABEL = re.compile(r"(\|[A-Z]+\}|\\[nt])")
_PHRASE = re.compile(r"(?<= )[a-zà-ú]+(?: [a-zà-ú]+){1,3}(?= )")
_MARKS = re.compile(r"[{}\\‹›]")
_NO_TITLE = re.compile(r"(?:^|[,;:] |\b[a-zà-ú]+ |[a-zà-ú]{5}\. )\Z")
_SURE = 0.8
_SHARE_CHANGED = {"PER": 0.6, "ORG": 0.15, "LOC": 0.15}
_CASES = {
    "upper": str.upper,
    "lower": str.lower,
    "title": str.title,
    "bare": lambda text: re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower())),
}


def _read_patterns(language, country):
    """Return the alternatives of each slot. Those under `# slot@MX` are only for that country."""
    choices = defaultdict(list)
    for name in ("all", language, "details/all", f"details/{language}"):
        for line in (WRITTEN / f"patterns/{name}.txt").read_text("utf-8").splitlines():
            if line.startswith("# "):
                slot = line[2:].removesuffix(f"@{country}")
            elif line:
                choices[slot] += line.split(" ¦ ")
    return choices


def _seeded(locale):
    faker = Faker(locale)[locale]
    faker.seed_instance(0)
    return faker


def _names(faker, foreign, language, lists, chooser):
    pick = chooser.choice
    people = [name.split() for name in lists["wikidata_xfactr", "PER"] if name.count(" ") == 1]
    # Words that say nothing of what stands among them.
    texts = (text for text, spans in read_marked(WRITTEN.glob(f"{language}*.txt")) if not spans)
    phrases = [phrase for text in texts for phrase in _PHRASE.findall(text)]

    def name_part(place, written, method):
        """Mostly a name of the country, but at times one from anywhere."""
        sources = [
            getattr(faker, method),
            lambda: pick(lists["written", written]),
            lambda: pick(people)[place],
            getattr(pick(foreign), method),
        ]
        return chooser.choices(sources, [5, 3, 1.5, 2.5 if language == "en" else 0.5])[0]()

    return {
        "first": lambda: name_part(0, "FIRST", "first_name"),
        "last": lambda: name_part(-1, "LAST", "last_name"),
        "initial": lambda: f"{faker.first_name()[0]}.",
        "city_name": lambda: pick(lists[f"places {language}", "LOC"]),
        "region_name": getattr(faker, "administrative_unit", None) or faker.region,
        "country_name": faker.country,
        "brand_name": lambda: pick(lists[pick(["written", "written", "brands"]), "ORG"]),
        "capitals": lambda: "".join(chooser.choices(_MASKS["?"], k=chooser.randint(2, 5))),
        "any_words": lambda: pick(phrases),
        "job": lambda: faker.job().split(",")[0],
        "any_street": lambda: pick(foreign).street_name(),
        "any_street_address": lambda: pick(foreign).street_address(),
        "any_city": lambda: pick(foreign).city(),
    }


def _details(faker, foreign, language, chooser):
    def number(low, high, width=0):
        return lambda: str(chooser.randint(low, high)).zfill(width)

    def in_words(made):
        return lambda: num2words(int(made()), lang=language)

    def year():
        return str(round(chooser.triangular(1900, 2045, 2025)))

    return {
        "faker_email": faker.free_email,
        "faker_phone": faker.phone_number,
        "faker_url": faker.uri,
        "faker_ip": faker.ipv4,
        "domain": faker.domain_name,
        "user_name": faker.user_name,
        "uuid": faker.uuid4,
        "us_address": _seeded("en_US").address,
        "foreign_postcode": lambda: chooser.choice(foreign).postcode(),
        "digit": number(1, 9),
        "small": number(2, 99),
        "number": number(100, 99_999),
        "day": number(1, 31),
        "dd": number(1, 31, 2),
        "month_number": number(1, 12),
        "mm": number(1, 12, 2),
        "year": year,
        "hour": number(0, 23),
        "hh": number(0, 23, 2),
        "minute": number(0, 59, 2),
        "nth": lambda: num2words(chooser.randint(1, 31), to="ordinal_num"),
        "day_in_words": in_words(number(2, 31)),
        "small_in_words": in_words(number(2, 99)),
        "year_in_words": in_words(year),
        "amount_in_words": in_words(lambda: chooser.randint(2, 999) * 10 ** chooser.randint(0, 4)),
        "space": lambda: " ",
    }


class _Writer:
    def __init__(self, country, locale, foreign, lists, chooser):
        faker, language = _seeded(locale), locale[:2]
        self._chooser, self._choices = chooser, _read_patterns(language, country)
        self._values = _names(faker, foreign, language, lists, chooser)
        self._values |= _details(faker, foreign, language, chooser)

    def filled(self, pattern):
        """Return a marked text. A slot with a number, as in ‹last#1›, keeps its value in it."""
        pick, kept = self._chooser.choice, {}

        def fill(slot):
            mask, case, name, number = slot.groups()
            if mask:
                return "".join(pick(_MASKS.get(symbol, symbol)) for symbol in mask)
            if not number or (name, number) not in kept:
                made = self._values.get(name)
                kept[name, number] = _SLOT.sub(fill, made() if made else pick(self._choices[name]))
            parts = _LABEL.split(kept[name, number])
            parts[::2] = map(_CASES.get(case, str), parts[::2])
            return "".join(parts)

        return _SLOT.sub(fill, pattern)

    def around_names(self, text, spans):
        """Return a marked text, in which patterns stand in for some of the names."""
        pieces, done = [], 0
        for start, end, label, confidence in spans:
            name = f"{{{text[start:end]}|{label}}}"
            stands_alone = _NO_TITLE.search(text[:start][-20:]) and confidence > _SURE
            if label != "MISC" and stands_alone and self._chooser.random() < _SHARE_CHANGED[label]:
                self._choices["name"] = [name]
                name = self.filled(f"‹around_{label}›")
            pieces += text[done:start], name
            done = end
        return "".join([*pieces, text[done:]])


def _writers(lists, chooser):
    foreign = list(map(_seeded, _FOREIGN.split()))
    for country, (_, locale) in _COUNTRIES.items():
        yield country, _Writer(country, locale, foreign, lists, chooser)


def generated(lists, n_documents, pattern="‹document›", seed=0):
    """Yield the text of each document, and the spans of its names and of its details."""
    for country, writer in _writers(lists, random.Random(seed)):
        n_own = round(_COUNTRIES[country][0] * n_documents)
        yield from (unmarked(writer.filled(pattern)) for _ in range(n_own))


def with_titles_and_lists(lists, passages):
    """Yield the text and spans of the passages that name people, with words around their names.

    In patterns alone a title stands in a few sentences, and the model learns those by heart.
    """
    chooser = random.Random(0)
    writer_of = {_COUNTRIES[own][1][:2]: writer for own, writer in _writers(lists, chooser)}
    for text, spans, _ in passages:
        if any(span[2] == "PER" for span in spans) and not _MARKS.search(text):
            yield unmarked(writer_of[language_of(text, chooser)].around_names(text, spans))
