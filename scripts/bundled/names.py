"""Lists of names: facts about their words, and names to swap into text."""

import random
import re
from collections import defaultdict

from written import WRITTEN

from spacy_wordrep_ner.base.text_files import read_lines
from spacy_wordrep_ner.text.variants import GIVEN_NAMES

_NEAR = re.compile("A[OR]|B[OR]|C[LORU]|DO|E[CS]|G[BT]|HN|M[XZ]|NI|P[AERTY]|SV|U[SY]|VE")
_COUNTRIES = {
    "es": "AR BO CL CO CR CU DO EC ES GT HN MX NI PA PE PY SV UY VE",
    "pt": "AO BR MZ PT",
    "en": "AU CA GB IE IN KE NG US ZA",
}
_LANGUAGE_OF = {code: name for name, codes in _COUNTRIES.items() for code in codes.split()}
_PLAIN_NAME = re.compile(r"[A-Za-zÀ-ÿ][A-Za-zÀ-ÿ0-9 .&'+-]{1,45}")
_LONE_SURNAMES = 30_000
_INVENTED_PEOPLE = 60_000


def _rows(path):
    return ([*line.rstrip("\n").split("\t"), "", ""] for line in read_lines(path) if "\t" in line)


def read_lists(data):
    """The names of each (list, label). Those of "near" lists are from where our users are."""
    lists = defaultdict(list)
    for path in sorted(data.glob("names/*.tsv*")):
        source = path.name.split(".")[0]
        for name, label, kind, place, *_ in _rows(path):
            if _PLAIN_NAME.fullmatch(name):
                near = _NEAR.fullmatch(place) and source in ("geonames", "osm_nsi", "ror")
                brand = kind.startswith("brands") or kind in ("business", "company")
                if source == "geonames" and place in _LANGUAGE_OF:
                    lists[f"places {_LANGUAGE_OF[place]}", label].append(name)
                lists["near" if near else "brands" if brand else source, label].append(name)
    for file in ("brands", "people"):
        for name, label, *_ in _rows(WRITTEN / f"{file}.tsv"):
            lists["written", label].append(name)
    lists["written", "FIRST"] = GIVEN_NAMES.read_text("utf-8").splitlines()
    return lists


def _people(lists, chooser):
    first, last = lists["written", "FIRST"], lists["written", "LAST"]
    for _ in range(_INVENTED_PEOPLE):
        n_first, n_last = chooser.choices(
            [(1, 0), (1, 1), (1, 2), (2, 1), (2, 2)], [4, 8, 3, 1, 2]
        )[0]
        yield " ".join(chooser.choices(first, k=n_first) + chooser.choices(last, k=n_last))


def spare_names(lists):
    """(name, label) pairs, in the proportions in which they should be swapped in."""
    chooser = random.Random(0)
    wanted = {
        ("wikidata_xfactr", "PER"): 30_000,
        ("openfootball", "PER"): 5_000,
        ("written", "ORG"): 45_000,
        ("near", "ORG"): 12_000,
        ("brands", "ORG"): 12_000,
        ("wikidata_xfactr", "ORG"): 10_000,
        ("openfootball", "ORG"): 2_000,
        ("near", "LOC"): 40_000,
        ("wikidata_xfactr", "LOC"): 15_000,
        ("written", "MISC"): 12_000,
        ("wikidata_xfactr", "MISC"): 8_000,
        ("ror", "ORG"): 8_000,
    }
    pairs = [(name, "PER") for name in _people(lists, chooser)]
    # News calls people from anywhere by a surname alone.
    famous = chooser.choices(lists["wikidata_xfactr", "PER"], k=_LONE_SURNAMES)
    pairs += [(name.split()[-1], "PER") for name in famous if name.count(" ") == 1]
    for (source, label), count in wanted.items():
        pairs += [(name, label) for name in chooser.choices(lists[source, label], k=count)]
    return pairs
