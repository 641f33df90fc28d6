"""Forms, JSON, logs, chat and headlines, made from the patterns in assets/written/patterns."""

import random
import re
import string
import unicodedata
from collections import defaultdict

from faker import Faker
from written import WRITTEN, unmarked

# Each language's share of the documents, and the locales that its values come from.
_LANGUAGES = {
    "es": (0.5, ["es_ES", "es_MX", "es_CO", "es_AR", "es_CL"]),
    "pt": (0.28, ["pt_BR", "pt_BR", "pt_PT"]),
    "en": (0.22, ["en_US", "en_US", "en_GB", "en_IN"]),
}
_SLOT = re.compile(r"‹(?:(\w+):)?(\w+)(#\d)?›")
_LABEL = re.compile(r"(\|[A-Z]+\}|\\[nt])")
_DATES = ["%d/%m/%Y", "%d-%m-%Y", "%Y-%m-%d", "%d.%m.%y"]
_CASES = {
    "upper": str.upper,
    "lower": str.lower,
    "bare": lambda text: re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower())),
}


def _read_patterns(language):
    """Return the alternatives of each slot."""
    choices = defaultdict(list)
    for name in ("all", language):
        for line in (WRITTEN / f"patterns/{name}.txt").read_text("utf-8").splitlines():
            if line.startswith("# "):
                slot = line[2:]
            elif line:
                choices[slot] += line.split(" ¦ ")
    return choices


class _Writer:
    def __init__(self, language, locales, lists, chooser):
        self._chooser, self._choices = chooser, _read_patterns(language)
        self._fakers = [Faker(locale) for locale in locales]
        for faker in self._fakers:
            faker.seed_instance(0)
        pick = chooser.choice
        people = [name.split() for name in lists["wikidata_xfactr", "PER"] if name.count(" ") == 1]

        def name_part(place, written, made):
            """Mostly a name of the country, but at times one from anywhere."""
            sources = made(), pick(lists["written", written]), pick(people)[place]
            return chooser.choices(sources, [5, 3, 1.5])[0]

        self._values = {
            "first": lambda f: name_part(0, "FIRST", f.first_name),
            "last": lambda f: name_part(-1, "LAST", f.last_name),
            "initial": lambda f: f"{f.first_name()[0]}.",
            "city_name": lambda f: pick(lists[f"places {language}", "LOC"]),
            "region_name": lambda f: (getattr(f, "administrative_unit", None) or f.region)(),
            "country_name": lambda f: f.country(),
            "brand_name": lambda f: pick(lists[pick(["written", "written", "brands"]), "ORG"]),
            "capitals": lambda f: "".join(
                chooser.choices(string.ascii_uppercase, k=chooser.randint(2, 5))
            ),
            "job": lambda f: f.job().split(",")[0],
            "email": lambda f: f.free_email(),
            "phone": lambda f: f.phone_number(),
            "postcode": lambda f: f.postcode(),
            "id": lambda f: f.bothify(pick(["########?", "##.###.###", "###-##-####"])).upper(),
            "code": lambda f: f.bothify(pick(["####????#?##???", "???####", "?#?#??#?#"])).upper(),
            "ip": lambda f: f.ipv4(),
            "date": lambda f: f.date(pick(_DATES), 1_900_000_000),
            "time": lambda f: f.time("%H:%M", 1_900_000_000),
            "stamp": lambda f: f.date(pick(["%Y-%m-%d %H:%M:%S", "%FT%TZ"]), 1_900_000_000),
            "digit": lambda f: str(chooser.randint(1, 9)),
            "small": lambda f: str(chooser.randint(2, 99)),
            "number": lambda f: str(chooser.randint(100, 99_999)),
            "space": lambda f: " ",
        }

    def document(self):
        """Return a marked document. A slot with a number, as in ‹last#1›, keeps its value in it."""
        faker, kept = self._chooser.choice(self._fakers), {}

        def fill(slot):
            case, name, number = slot.groups()
            if not number or (name, number) not in kept:
                made = self._values.get(name)
                value = made(faker) if made else self._chooser.choice(self._choices[name])
                kept[name, number] = _SLOT.sub(fill, value)
            parts = _LABEL.split(kept[name, number])
            parts[::2] = map(_CASES.get(case, str), parts[::2])
            return "".join(parts)

        return _SLOT.sub(fill, "‹document›")


def generated(lists, n_documents):
    """Yield the text and the spans of each document."""
    chooser = random.Random(0)
    for language, (share, locales) in _LANGUAGES.items():
        writer = _Writer(language, locales, lists, chooser)
        yield from (unmarked(writer.document()) for _ in range(round(share * n_documents)))
