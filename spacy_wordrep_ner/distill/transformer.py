"""A Hugging Face token classifier as a teacher."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import torch
from scipy.special import log_softmax
from spacy.language import Language
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForTokenClassification, AutoTokenizer

from ..base.errors import UserError
from ..corpus.tags import spans_of
from ..crf.chain import Chain
from . import int8
from .labelled import Found

_LONGEST = 192  # pieces: more context adds little, and attention grows with its square
# For the marks around a text, and the two positions that RoBERTa leaves unused.
_SPARE_POSITIONS = 4
_BATCH_PIECES = {"cpu": 1024, "cuda": 32_768}
_SAMPLE_TEXTS = 40
# In nats. Models that were trained on IOB1 start entities with I, so it cannot be forbidden.
_STRAY_INSIDE = -4.0


def tag_layers(tags: Mapping[int, str]) -> dict[str, list[int]]:
    """Return the columns of each layer of tags. A word has one tag in every layer.

    "details/B-DATE" is in the layer "details", and a tag with no slash is in the layer "".
    """
    layers: dict[str, list[int]] = {}
    for column, tag in tags.items():
        layer = tag.partition("/")[0]
        layers.setdefault(layer if f"{layer}/O" in tags.values() else "", []).append(column)
    return layers


def first_pieces(offsets: np.ndarray, starts: Sequence[int]) -> np.ndarray:
    """Return the subword piece that holds each word's first character, or `len(offsets)`."""
    return np.maximum.accumulate(offsets[:, 1]).searchsorted(starts, side="right")


def batches_by_length(lengths: Sequence[int], size: int) -> list[list[int]]:
    """Return groups of items of like length, each at most `size` once padded."""
    batches: list[list[int]] = []
    for item in np.argsort(lengths, kind="stable").tolist():
        if not batches or (len(batches[-1]) + 1) * lengths[item] > size:
            batches.append([])
        batches[-1].append(item)
    return batches


class _TagLayer:
    """Turns the scores of one layer of tags into spans."""

    def __init__(self, names: Mapping[int, str], layer: str) -> None:
        own = {c: names[c].removeprefix(f"{layer}/") for c in tag_layers(names)[layer]}
        self._columns = sorted(own, key=lambda column: own[column] != "O")
        self._tags = tags = [own[column] for column in self._columns]
        # Where a label has no B, its I is how an entity starts.
        stray = [
            [f"B{b[1:]}" in tags and b[0] == "I" and a[2:] != b[2:] for b in tags] for a in tags
        ]
        self._chain = Chain(np.array(stray) * _STRAY_INSIDE, np.ones_like(stray))

    def spans(self, logits: np.ndarray) -> Found:
        """Return the spans, counted in words, for (words, all tags) logits."""
        scores = log_softmax(logits[:, self._columns], axis=1)
        path = self._chain.best_path(scores, np.array([0, len(scores)]))
        sureness = np.exp(scores[np.arange(len(scores)), path])
        spans = spans_of(self._tags[tag] for tag in path)
        return [
            (start, end, label, float(sureness[start:end].min())) for start, end, label in spans
        ]


class TransformerTeacher:
    def __init__(
        self, name: str, nlp: Language, in_int8: bool = False, layers: Sequence[str] = ("",)
    ) -> None:
        """Open the model, to give the spans of these `layers` of tags.

        Each of the words that `nlp` finds will get the tag of its first piece.
        """
        self._nlp = nlp
        self._tokenizer = tokenizer = AutoTokenizer.from_pretrained(name)
        if not getattr(tokenizer, "is_fast", False):
            raise UserError(
                f"The tokeniser of {name} cannot say where its pieces stand in the text. Choose a "
                "model that has a fast tokeniser, in a file tokenizer.json."
            )
        # A checkpoint in half precision would be slow on a CPU, or not run.
        self._model = AutoModelForTokenClassification.from_pretrained(name, dtype=torch.float32)
        self._model.to("cuda" if torch.cuda.is_available() else "cpu").eval()
        self._to_quantise = in_int8 and self._model.device.type == "cpu"
        positions = getattr(self._model.config, "max_position_embeddings", None) or _LONGEST * 2
        self._longest = min(_LONGEST, min(positions, tokenizer.model_max_length) - _SPARE_POSITIONS)
        names = self._model.config.id2label
        if "O" not in names.values():
            raise UserError(
                f"{name} is no entity recogniser: its labels are {', '.join(names.values())[:60]}, "
                "and none is O."
            )
        self._layers = [_TagLayer(names, layer) for layer in layers]

    def _windows(self, text: str, offsets: np.ndarray) -> Iterator[slice]:
        """Yield runs of pieces that fit the model, cut after a sentence where there is one."""
        start = 0
        while len(offsets) - start > self._longest:
            places = range(start + self._longest, start + self._longest // 3, -1)
            stops = (at for at in places if text[offsets[at - 1, 1] - 1 :][:2] in (". ", ".\n"))
            gaps = (at for at in places if offsets[at - 1, 1] < offsets[at, 0])
            end = next(stops, None) or next(gaps, places[0])
            yield slice(start, end)
            start = end
        yield slice(start, len(offsets))

    @torch.inference_mode()
    def _run(self, windows: Sequence[list[int]]) -> list[np.ndarray]:
        """Return (pieces, tags) logits for each window."""
        device, tokenizer = self._model.device, self._tokenizer
        first, last = tokenizer("")["input_ids"][:1], tokenizer("")["input_ids"][1:]
        found = [np.empty((0, self._model.config.num_labels), np.float32)] * len(windows)
        for batch in batches_by_length([len(w) + 2 for w in windows], _BATCH_PIECES[device.type]):
            if not (batch := [number for number in batch if windows[number]]):
                continue
            ids = [
                torch.tensor(first + windows[number] + last, device=device).long()
                for number in batch
            ]
            # Padding is masked, so any piece serves where the tokeniser has none for it.
            padded = pad_sequence(ids, True, tokenizer.pad_token_id or 0)
            mask = pad_sequence(list(map(torch.ones_like, ids)), True)
            with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
                logits = self._model(input_ids=padded, attention_mask=mask).logits
            rows = logits.float().cpu().numpy()
            for number, row in zip(batch, rows, strict=True):
                found[number] = row[len(first) :][: len(windows[number])]
        return found

    def _entities(self, text: str, offsets: np.ndarray, scores: np.ndarray) -> Found:
        words = [token for token in self._nlp.tokenizer(text) if not token.is_space]
        if not (words and len(offsets)):
            return []
        pieces = first_pieces(offsets, [word.idx for word in words]).clip(max=len(offsets) - 1)
        return [
            (words[a].idx, words[b - 1].idx + len(words[b - 1]), label, confidence)
            for layer in self._layers
            for a, b, label, confidence in layer.spans(scores[pieces])
        ]

    def __call__(self, texts: Sequence[str]) -> list[Found]:
        if self._to_quantise:
            self._to_quantise = False
            int8.quantise(self._model, partial(self, texts[:_SAMPLE_TEXTS]))
        encoded = self._tokenizer(
            list(texts), add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        offsets = [np.array(found, int).reshape(-1, 2) for found in encoded["offset_mapping"]]
        cuts = [list(self._windows(*pair)) for pair in zip(texts, offsets, strict=True)]
        pieces = zip(encoded["input_ids"], cuts, strict=True)
        scores = iter(self._run([ids[cut] for ids, own in pieces for cut in own]))
        return [
            self._entities(text, places, np.concatenate([next(scores) for _ in own]))
            for text, places, own in zip(texts, offsets, cuts, strict=True)
        ]
