"""Examples, read once into what a recogniser trains on."""

from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from typing import Any

from spacy.training import Example
from spacy.vocab import Vocab

from ..base.errors import UserError
from ..corpus.examples import MOST_TOKENS_HELD, ORIGIN
from ..text.batch import ATTRIBUTES, Batch
from ..text.layout import Layout
from .gold import align, joined_gold


def digest_of(example: Example) -> bytes:
    labelled = example.reference.to_array(["ORTH", "ENT_IOB", "ENT_TYPE", "SENT_START"])
    return blake2b(labelled.tobytes(), digest_size=8).digest()


class TrainingExamples(Sequence[Example]):
    """A recogniser's examples, sorted by digest so that a model cannot show their order.

    An example takes ten times the memory of its arrays. So those of a large corpus are let go, and
    read again only if something asks for them.
    """

    def __init__(self, read: Callable[[], Iterable[Example]], component: str) -> None:
        self._read, self._examples = read, list[Example]()
        self._vocabs = set[Vocab]()
        parts, misaligned, n_tokens = [], list[str](), 0
        for example in read():
            if not isinstance(example, Example):
                raise UserError(
                    f"{component!r} needs examples to train on, each a spacy.training.Example, "
                    'such as Example.from_dict(nlp.make_doc(text), {"entities": [(0, 5, "PER")]}).'
                )
            tokens = example.predicted.to_array(ATTRIBUTES)
            parts.append((digest_of(example), tokens, align(example, misaligned)))
            self._vocabs.add(example.predicted.vocab)
            self._examples.append(example)
            if (n_tokens := n_tokens + len(example)) > MOST_TOKENS_HELD and len(parts) > 1:
                self._examples.clear()
        parts.sort(key=lambda part: part[0])
        self._examples.sort(key=digest_of)
        self.digests = [digest for digest, _, _ in parts]
        self._arrays = [tokens for _, tokens, _ in parts]
        self.gold = joined_gold([gold for _, _, gold in parts], misaligned)

    def __len__(self) -> int:
        return len(self.digests)

    def __getitem__(self, number: Any) -> Any:
        if len(self._examples) != len(self):
            self._examples = sorted(self._read(), key=digest_of)
            if list(map(digest_of, self._examples)) != self.digests:
                raise UserError("The examples were different when read again. Give them as a list.")
        return self._examples[number]

    def place_of(self, number: int) -> str:
        """Name an example for a message: by its file and line if it has them, and its text."""
        doc = self[number].predicted
        return " ".join(filter(None, [doc.user_data.get(ORIGIN), f"({doc.text[:60]!r})"]))

    def batch(self, with_docs: bool) -> Batch:
        """Return the tokens to tag. Ask only once: the arrays that it is made from then go."""
        arrays, self._arrays = self._arrays, []
        docs = [example.predicted for example in self] if with_docs else ()
        return Batch.of_arrays(arrays, self._vocabs, Layout(), docs)
