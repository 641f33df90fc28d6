"""Teaching a trained model: new labels, corrections, and what must stay as it was."""

import json
import pickle
import random
import re
from itertools import cycle, islice

import pytest
import spacy
from helpers import ROOT, SMALL, cli, ents, examples_of, results, train_crf, unmark

from spacy_wordrep_ner import EntityFinder
from spacy_wordrep_ner.base.text_files import read_lines
from spacy_wordrep_ner.teaching.everyday import everyday_texts

CASES = ROOT / "tests/cases"
PRODUCTS = [
    *["iPhone 15", "Galaxy S24", "Redmi Note 12", "PlayStation 5", "Moto G84", "MacBook Air"],
    *["Kindle Paperwhite", "Nintendo Switch", "Xbox Series X", "Pixel 8", "iPad Mini", "Echo Dot"],
    *["Apple Watch", "Surface Pro", "AirPods Pro", "ThinkPad X1", "Roomba J7", "GoPro Hero"],
    *["Chromecast", "Thermomix TM6"],
]
FRAMES = [
    "Marta Ruiz compró un {} en Lima.",
    "Mi {} no enciende desde ayer.",
    "¿Cuánto cuesta el {} en Falabella?",
    "Vendo {} con poco uso, envío a Medellín.",
    "Jorge Quispe devolvió el {} porque llegó roto.",
    "La batería del {} dura muy poco.",
    "Telefónica regala un {} con su plan nuevo.",
]
PLAIN = ["Ana Soto vive en Quito.", "El Banco Central subió las tasas.", "Mañana abrimos a las 9."]
EVERYDAY = everyday_texts(for_rehearsal=False)


def lesson(names, label, frames=FRAMES, size=70):
    pairs = zip(range(size), cycle(names), cycle(frames), strict=False)
    return [frame.format(f"[{name}|{label}]") for _, name, frame in pairs] + PLAIN


def taught(marked, base="bundled", config=None, **options):
    nlp = spacy.blank("es")
    ner = nlp.add_pipe("wordrep_crf_ner", config=config or {})
    ner.initialize(lambda: examples_of(nlp, *marked), nlp=nlp, base=base, **options)
    return nlp


def share_kept(before, after, labels=("PER", "ORG", "LOC")):
    old, new = (
        {
            (n, e.start, e.end, e.label_)
            for n, doc in enumerate(nlp.pipe(EVERYDAY))
            for e in doc.ents
        }
        for nlp in (before, after)
    )
    old = {span for span in old if span[-1] in labels}
    assert len(old) > 100
    return len(old & new) / len(old)


@pytest.fixture(scope="module")
def products():
    return taught(lesson(PRODUCTS, "PRODUCT"))


def test_a_new_label_is_learned_and_unmarked_names_are_not_forgotten(products, bundled):
    text = "Rosa Mamani pidió un Huawei P60 en Arequipa."
    assert ("Huawei P60", "MISC") in ents(bundled(text))
    wanted = [("Rosa Mamani", "PER"), ("Huawei P60", "PRODUCT"), ("Arequipa", "LOC")]
    assert ents(products(text)) == wanted
    assert ents(products(text.lower())) == [(name.lower(), label) for name, label in wanted]
    assert ents(products("Ganó el Premio Nobel de Literatura."))[0][1] == "MISC"
    assert share_kept(bundled, products) > 0.98


def test_teaching_can_be_repeated_on_a_saved_result(products, bundled, tmp_path):
    products.to_disk(tmp_path / "first")
    drugs = ["ibuprofeno", "paracetamol", "amoxicilina", "omeprazol", "loratadina", "metformina"]
    frames = ["Toma {} cada ocho horas.", "Le recetaron {} en Lima.", "Soy alérgica a la {}."]
    second = taught(lesson(drugs, "DRUG", frames, 18), base=tmp_path / "first")
    second.to_disk(tmp_path / "second")
    text = "A Luis Paz le recetaron azitromicina, y se compró un iPhone 14."
    loaded = spacy.load(tmp_path / "second")
    wanted = [("Luis Paz", "PER"), ("azitromicina", "DRUG"), ("iPhone 14", "PRODUCT")]
    assert ents(loaded(text)) == wanted
    assert results(loaded.pipe(EVERYDAY)) == results(second.pipe(EVERYDAY))
    assert share_kept(bundled, loaded) > 0.97
    assert ents(loaded("Toma leche cada ocho horas.")) == [("leche", "DRUG")]
    third = taught(["Toma leche cada ocho horas."], base=loaded, labels_marked=["DRUG"])
    assert ents(third("Toma leche y aspirina.")) != [("leche", "DRUG")]
    assert not third("Toma leche cada ocho horas.").ents
    assert "CC BY-SA" in loaded.meta["license"]


def test_corrections_hold_in_new_sentences_and_change_nothing_else(bundled):
    marked = [
        "Ayer habló [Valeria Sur|ORG] con la prensa.",
        "Vivo en [Don Bosco Alto|LOC] hace años.",
    ]
    again = ["Le debo dinero a Valeria Sur desde marzo.", "le debo dinero a valeria sur"]
    assert all(bundled(text).ents[0].label_ == "PER" for text in again)
    nlp = taught(marked)
    assert [nlp(text).ents[0].label_ for text in again] == ["ORG", "ORG"]
    assert share_kept(bundled, nlp) > 0.995
    why = nlp.get_pipe("wordrep_crf_ner").explain(nlp(again[0]).ents[0])
    assert "a correction that it was taught" in str(why)
    assert sum(reason.weight for reason in why.reasons) == pytest.approx(why.score, abs=1e-3)


def test_lists_work_with_a_taught_label():
    banks = ["Bancolombia", "BBVA", "Itaú", "Banorte", "Interbank", "Bradesco"]
    nlp, text = spacy.blank("es"), "Trabaja en {} desde mayo."
    ner = nlp.add_pipe("wordrep_crf_ner", config={"spans_key": "all"})
    ner.add_names(never=("Lima",))
    marked = [text.format(f"[{bank}|BANK]") for bank in banks]
    ner.initialize(lambda: examples_of(nlp, *marked), nlp=nlp, base="bundled")
    assert not nlp("Vive en Lima.").ents
    doc = nlp("El perro come, y luego duerme en la casa.")
    assert all(span._.confidence < 0.05 for span in doc.spans["all"] if span.text in ",y")
    names = ["Scotiabank", "Santander"]
    assert [nlp(text.format(name)).ents[0].label_ for name in names] == ["BANK"] * 2
    ner.add_names({"ORG": names[:1]}, never={"BANK": names[1:]})
    assert nlp(text.format(names[0])).ents[0].label_ == "ORG"
    assert nlp(text.format(names[1])).ents[0].label_ in ("ORG", "LOC")


def test_a_correction_changes_no_other_name(bundled):
    marked = ["Ayer llamó [Marisol|ORG].", "El paciente tiene [cirrosis|MISC] desde mayo."]
    nlp, choose = taught(marked), random.Random(0).choices
    assert ents(nlp("Marisol le halló cirrosis.")) == [("Marisol", "ORG"), ("cirrosis", "MISC")]
    syllables = [c + v for c in "bcdlmnrst" for v in "aeiou"]
    strangers = {"".join(choose(syllables, k=3)).title() for _ in range(40_000)}
    texts = [f"Ayer llamó {name}." for name in [*strangers, "Marisol Pérez", "Ana Marisol Soto"]]
    assert EntityFinder(nlp)(texts + EVERYDAY) == EntityFinder(bundled)(texts + EVERYDAY)


def test_a_corrected_name_that_is_also_a_word_stays_that_word():
    nlp = taught(["Me llamó [Claro|PER] ayer."])
    assert ents(nlp("Hoy me llamó Claro.")) == [("Claro", "PER")]
    assert not nlp("Está claro que lo tengo claro.").ents


def assert_only_new_labels_differ(before, after, texts, new_label):
    n_compared = 0
    for old, new in zip(EntityFinder(before)(texts), EntityFinder(after)(texts), strict=True):
        found = [ent for ent in new if ent.label == new_label]
        apart = [e for e in old if not any(e.start < f.end and f.start < e.end for f in found)]
        others = {*new} - {*found} - {*apart}
        displaced = {*old} - {*apart}
        assert {*apart} <= {*new}
        assert all(any(d.start <= e.start and e.end <= d.end for d in displaced) for e in others)
        n_compared += len(apart)
    assert n_compared > 1000


def test_a_new_label_changes_no_entity_that_it_does_not_touch(products, bundled):
    mixed = [
        f"{a}\n{b.lower()} {c}"
        for a, b, c in zip(EVERYDAY, EVERYDAY[1:], EVERYDAY[2:], strict=False)
    ]
    assert_only_new_labels_differ(bundled, products, EVERYDAY + mixed, "PRODUCT")


def test_the_same_on_real_text(data, products, bundled):
    texts = list(islice(read_lines(data / "raw/wikipedia.txt.xz"), 5000))
    assert_only_new_labels_differ(bundled, products, texts, "PRODUCT")


def test_a_label_that_crosses_lines_changes_how_no_other_is_read(bundled):
    streets = [f"calle {name} {n},\t{n}º B" for n in range(9) for name in ("Mayor", "Real")]
    lines = [f"Vive en [{s}|ADDRESS] desde mayo." for s in streets]
    nlp = taught(lines)
    assert ents(nlp("Vive en calle Luna 3,\t4º B desde mayo."))[0][1] == "ADDRESS"
    cells = "Marta Ruiz\tPedro Gómez"
    assert results([nlp(cells)]) == results([bundled(cells)])


def test_an_old_entity_comes_back_when_the_threshold_drops_a_taught_one(products):
    text = "Rosa Mamani pidió un Huawei P60."
    nlp = pickle.loads(pickle.dumps(products))
    nlp.get_pipe("wordrep_crf_ner").threshold = products(text).ents[1]._.confidence + 1e-4
    nlp.get_pipe("wordrep_crf_ner").add_names({"MISC": ["Huawei P60"]})
    assert ents(nlp(text))[-1] == ("Huawei P60", "MISC")


def test_a_long_name_can_be_corrected():
    name = "Consejo de la Red de Amigos del Parque y de la Ribera del Río de la Plata"
    assert ents(taught([f"Habló el [{name}|PER] ayer."])(f"Llamó el {name}.")) == [(name, "PER")]


def test_an_unmarked_name_is_not_unlearned(command, tmp_path):
    _, output = command(
        "train", CASES / "one_name_marked.jsonl", "--base", "bundled", "--output", tmp_path
    )
    assert ents(spacy.load(tmp_path)("Soy cliente de Claro.")) == [("Claro", "ORG")]
    assert re.findall("“.*", output) == ["“Valeria Sur” is ORG"]


def test_corrections_that_disagree_are_refused(command, tmp_path):
    error, _ = command(
        "train", CASES / "contradiction.jsonl", "--base", "bundled", "--output", tmp_path
    )
    assert re.search(r"Valeria Sur.*line [12].*line [12]", error)


def test_a_label_in_another_case_is_the_existing_one():
    nlp = taught(["Habló [Valeria Sur|org] ayer."], labels_marked=["org"])
    assert nlp.pipe_labels["wordrep_crf_ner"] == ["LOC", "MISC", "ORG", "PER"]
    assert ents(nlp("Llamó Valeria Sur.")) == [("Valeria Sur", "ORG")]


def test_no_correction_is_kept_for_a_new_label_or_an_identifier():
    marked = [
        f"Paciente [{name}|PATIENT], historia [{n}|PER]." for name, n in [("Zuleika", 5467980)]
    ]
    ner = taught(marked).get_pipe("wordrep_crf_ner")
    assert [(c.text, bool(c.problem)) for c in ner.corrections] == [("5467980", True)]
    assert not len(ner.model.hints)


def test_evaluate_scores_the_labels_of_the_file(command, products, tmp_path):
    products.to_disk(tmp_path / "model")
    record = dict(zip(["text", "spans"], unmark("Ana compró un [Pixel 8|product]."), strict=True))
    (test := tmp_path / "test.jsonl").write_text(json.dumps(record))
    assert "labels: PRODUCT" in command("evaluate", tmp_path / "model", test)[1]
    for options, precision in [([], 1), (["--labels", "PRODUCT,PER"], 0.5)]:
        scores = json.loads(command("evaluate", tmp_path / "model", test, "--json", *options)[1])
        assert scores["ents_p"] == precision


def test_a_later_correction_wins():
    first = taught(["Ayer habló [Valeria Sur|ORG] con la prensa."])
    second = taught(["Viajamos a [Valeria Sur|LOC] en tren."], base=first)
    assert ents(second("Viajamos a Valeria Sur en tren.")) == [("Valeria Sur", "LOC")]


def test_a_false_entity_is_unlearned_only_for_the_labels_marked(bundled):
    text = "Gracias por escribir, Soporte Uno responderá."
    assert bundled(text).ents
    assert not taught([text], labels_marked=["PER", "ORG", "LOC", "MISC"])(text).ents
    assert ents(taught([text, "Vive con [Ana|PER]."])(text)) == ents(bundled(text))


def test_marking_only_the_mistakes_does_not_unlearn_the_other_names(bundled):
    marked = [
        "[Valeria Sur|ORG] firmó con Telefónica, Repsol y el Banco Santander.",
        "Microsoft y Google demandaron a [Mateo Norte|ORG].",
    ]
    assert [ent.label_ for ent in taught(marked)(unmark(marked[0])[0]).ents] == ["ORG"] * 4


@pytest.mark.parametrize(
    "config",
    [SMALL, SMALL | {"scheme": "BIO", "shared_weights": False, "caseless": False}],
    ids=["shared", "BIO"],
)
def test_a_model_trained_afresh_can_be_taught(sample, texts, config):
    base = train_crf(sample, **config)
    frames = ["Son {} en total.", "Pagó {} ayer.", "Cuesta {} al mes."]
    nlp = taught(lesson([f"{n} pesos" for n in range(20, 400, 17)], "MONEY", frames, 24), base)
    assert ents(nlp("Pagó 955 pesos ayer.")) == [("955 pesos", "MONEY")]
    pairs = [(ents(base(text)), ents(nlp(text))) for text in texts]
    untouched = [(old, new) for old, new in pairs if "MONEY" not in dict(new).values()]
    assert len(untouched) > 20
    assert all(old == new for old, new in untouched)


def test_a_released_model_can_be_taught():
    nlp = spacy.load(ROOT / "tests/fixtures/format-1/pipeline")
    ner = nlp.get_pipe("wordrep_crf_ner")
    old = ner.labels
    marked = lesson([f"{n} pesos" for n in range(20, 400, 17)], "MONEY", ["Pagó {} ayer."], 20)
    ner.initialize(lambda: examples_of(nlp, *marked), nlp=nlp, base=nlp)
    others = nlp.pipe_names[nlp.pipe_names.index("wordrep_crf_ner") + 1 :]
    assert ner.labels == (*old, "MONEY")
    assert ("955 pesos", "MONEY") in ents(nlp("Pagó 955 pesos ayer.", disable=others))


def test_many_examples_of_old_labels_teach_a_convention(bundled):
    countries = ["Chile", "Perú", "México", "Brasil", "Francia", "Japón", "Canadá", "Italia"]
    chooser = random.Random(0)
    marked = [
        f"[{a}|ORG] venció a [{b}|ORG] en [{chooser.choice(['Lima', 'Roma', 'Quito'])}|LOC]."
        for a, b in (chooser.sample(countries, 2) for _ in range(110))
    ]
    text = "Noruega venció a Egipto en Oslo."
    assert [ent.label_ for ent in bundled(text).ents] == ["LOC"] * 3
    assert [ent.label_ for ent in taught(marked)(text).ents] == ["ORG", "ORG", "LOC"]


def test_it_is_deterministic_and_saves_no_rare_name(tmp_path):
    marked = [*lesson(PRODUCTS, "PRODUCT", size=30), "Llamó [Zuleika Wrobleski|ORG] ayer."]
    saved = [taught(order).to_bytes() for order in (marked, marked[::-1])]
    assert saved[0] == saved[1]
    nlp = taught(marked)
    nlp.to_disk(tmp_path)
    names = nlp.get_pipe("wordrep_crf_ner").model.layers[-1].weight_sets[0].feature_names
    assert any("batería" in name for name in names)
    assert "wrobleski" not in " ".join(names).lower()
    assert not any(b"robleski" in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())


def test_other_ways_of_adding_a_label_point_to_teaching():
    nlp = spacy.blank("es")
    ner = nlp.add_pipe("wordrep_crf_ner")
    assert ner.add_label("PER") == 0
    for attempt in (
        lambda: ner.add_label("X"),
        lambda: nlp.update(examples_of(nlp, "Es [azul|X].")),
    ):
        with pytest.raises(ValueError, match="base=nlp"):
            attempt()
    with pytest.raises(ValueError, match="takes no others"):
        taught(["Es [azul|X]."], gazetteers={"mine": ["a"]})
    with pytest.raises(ValueError, match="has the label 'PERSON'"):
        taught(["Es [azul|X]."], labels_marked=["PERSON"])


def test_the_command_says_what_changed(tmp_path):
    records = (
        dict(zip(["text", "spans"], unmark(m), strict=True))
        for m in lesson(PRODUCTS, "PRODUCT", size=110)
    )
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    done = cli("train", "a.jsonl", "--base", "bundled", "--output", "model", cwd=tmp_path)
    rows = [line.split() for line in done.stdout.splitlines()]
    assert [row[1] for row in rows if row[:1] == ["PRODUCT"]] == ["110", "0.00", "0"]
    assert any(row[:1] == ["PER"] and len(row) == 4 for row in rows)
    (tmp_path / "b.jsonl").write_text('{"text": "Habló Valeria Sur.", "spans": [[6, 17, "ORG"]]}')
    cli("train", "b.jsonl", "--base", "model", "--output", "model", cwd=tmp_path)
    found = ents(spacy.load(tmp_path / "model")("Valeria Sur vende el Pixel 9."))
    assert found == [("Valeria Sur", "ORG"), ("Pixel 9", "PRODUCT")]


@pytest.mark.parametrize(
    ("marked", "other"),
    [
        ("Escribe a [@nike|ORG] hoy.", "Escribe a @maria_lopez hoy."),
        ("Compré en [www.zara.com|ORG] ayer.", "Compré en https://foo.org/x ayer."),
        ("ayer fui a [dia|ORG] a comprar", "que tengas un buen día, o un buen dia"),
        ("Habló [Peña|ORG] ayer.", "Pena de muerte para Pena, dice la gente."),
    ],
)
def test_a_correction_leaves_words_that_only_look_like_its_name(bundled, marked, other):
    assert results([taught([marked])(other)]) == results([bundled(other)])


def test_a_listed_mention_does_not_stand_for_all():
    nlp = spacy.blank("es")
    with pytest.warns(UserWarning, match="@nike.*entity_ruler"):
        nlp.add_pipe("wordrep_crf_ner").add_names({"ORG": ["@nike"]})
    assert not nlp("Trabaja en @maria_lopez.").ents


def test_a_false_name_is_unlearned_beside_many_true_ones():
    people = [f"Ayer vino [Ana {last}|PER]." for last in ("Soto", "Ruiz", "Gil")] * 101
    nlp = taught([*people, *["Hablé con Marisol ayer."] * 3], labels_marked=["PER"])
    assert ("Marisol", "PER") not in ents(nlp("Hablé con Marisol ayer."))
    assert ents(nlp("Ayer vino Ana Soto.")) == [("Ana Soto", "PER")]
