"""What all our components share: batching, and saving as one file."""

import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example

from ...base.errors import ModelFileError
from ...base.files import write_bytes
from ...base.forking import delaying_forks
from ...representations import storing
from ...representations.table import Table
from ...saving import archive
from ...saving.terms import add_terms, remove_terms
from ...saving.vocab import is_trained, note_others_strings, save_without_text
from ...tagging.bundled import BUNDLED_TERMS, terms_of
from ...tagging.stacking import InnerModel
from ...text.batch import Batch
from ...text.doc_entities import write_entities
from ...text.layout import Layout

AnyComponent = TypeVar("AnyComponent", bound="Component")

GetExamples = Callable[[], Iterable[Example]]

_FILE = "model.bin"
_ANY_LAYOUT = Layout()  # a component that reads words sets its own
_BATCH_TOKENS = 50_000


def is_placeholder(examples: Sequence[Example]) -> bool:
    """Return whether this is the one unlabelled doc that spaCy passes when it has no data."""
    return len(examples) == 1 and not examples[0].reference.has_annotation("ENT_IOB")


def _batches(docs: Iterable[Doc], batch_size: int) -> Iterator[list[Doc]]:
    batch, n_tokens = [], 0
    for doc in docs:
        batch.append(doc)
        n_tokens += len(doc)
        if n_tokens >= _BATCH_TOKENS or len(batch) >= batch_size:
            yield batch
            batch, n_tokens = [], 0
    if batch:
        yield batch


def _no_pipeline() -> None:
    return None


def _empty(kind: type[AnyComponent]) -> AnyComponent:
    return kind.__new__(kind)


class Component(Pipe):
    factory: ClassVar[str]
    # The languages in which it is made of bundled data until it is trained or loaded.
    bundled_in: ClassVar[tuple[str, ...]] = ()

    def __init__(self, nlp: Language, name: str) -> None:
        self.name = name
        self._language = nlp.lang
        self._nlp: Callable[[], Language | None] = weakref.ref(nlp)
        self._assumed_terms = nlp.lang in self.bundled_in and add_terms(nlp, BUNDLED_TERMS)
        note_others_strings(nlp)
        self._register_extensions()

    def _register_extensions(self) -> None:
        pass

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_nlp": _no_pipeline}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._register_extensions()

    def __reduce__(self) -> tuple[Any, ...]:
        return _empty, (type(self),), self.__getstate__()

    def tables(self) -> list[Table]:
        return []

    def _borrowed_digests(self) -> Collection[str]:
        """Return the digests of the tables that an earlier component supplies and saves."""
        return ()

    def sources(self) -> list[dict[str, str]]:
        """Return the name and licence of the bundled data and other models that it holds."""
        tables = self.tables()
        return terms_of(tables) + [
            table.source for table in tables if isinstance(table, InnerModel)
        ]

    def _record_terms(self, nlp: Language | None = None) -> None:
        """Put the terms of all that the pipeline's components hold in its meta."""
        if (nlp := nlp or self._nlp()) is None:
            return
        if self._assumed_terms:
            self._assumed_terms = False
            remove_terms(nlp, BUNDLED_TERMS)
        for _, component in nlp.components:
            for source in component.sources() if isinstance(component, Component) else ():
                add_terms(nlp, source)

    @property
    def needs_docs(self) -> bool:
        """Whether it reads something that only Docs have, such as another component's extension."""
        return False

    def annotate(self, batch: Batch) -> None:
        """Annotate a batch, whether it was made from Docs or from strings."""
        raise NotImplementedError

    def _annotate_docs(self, docs: Sequence[Doc]) -> None:
        with delaying_forks():
            self.annotate(batch := Batch.of_docs(docs, _ANY_LAYOUT))
            write_entities(batch)

    def _content(self) -> dict[str, Any]:
        raise NotImplementedError

    def _restore(self, content: dict[str, Any]) -> None:
        raise NotImplementedError

    def __call__(self, doc: Doc) -> Doc:
        self._annotate_docs([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for docs in _batches(stream, batch_size):
            try:
                self._annotate_docs(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        content = self._content() | {"trained": is_trained(self)}
        return archive.pack(self.factory, storing.stored(content, self._borrowed_digests()))

    def _load(self, data: bytes, open_holder: Callable[[str], object] | None) -> None:
        content = storing.opened(archive.unpack(self.factory, data), open_holder)
        self._restore(content)
        if content["trained"]:
            save_without_text(self)
        if nlp := self._nlp():
            note_others_strings(nlp)
        if self._assumed_terms:
            self._record_terms()

    def from_bytes(self: AnyComponent, data: bytes, *, exclude: Iterable[str] = ()) -> AnyComponent:
        self._load(data, None)
        return self

    def to_disk(self, path: Path | str, *, exclude: Iterable[str] = ()) -> None:
        write_bytes(Path(path) / _FILE, self.to_bytes())

    def from_disk(
        self: AnyComponent, path: Path | str, *, exclude: Iterable[str] = ()
    ) -> AnyComponent:
        def open_holder(name: str) -> None:
            """Open an excluded component, which in format 2 may store one of our tables."""
            sibling = Path(path).parent / Path(name).name / _FILE
            storing.opened(archive.unpack(None, sibling.read_bytes()))

        file = Path(path) / _FILE
        try:
            self._load(file.read_bytes(), open_holder)
        except ModelFileError as error:
            raise ModelFileError(f"{file}: {error}") from None
        return self
