"""The forms that tagged records are written in. Workers render; the parent only writes."""

from collections.abc import Iterable, Iterator
from typing import IO, Any

from spacy.tokens import Doc, DocBin
from threadpoolctl import threadpool_limits

from ..base.json_files import json_lines
from ..base.text_files import storable
from ..corpus.records import tokenised
from ..corpus.token_files.conll import conll_text
from ..corpus.token_files.conllu import conllu_text
from ..pipelines.loading import PipelineSpec
from ..text.readable import shown
from . import entity_page, entity_table, mentions
from .batches import Record, RecordBatch, in_batches
from .fields import add_field, free_name
from .finder import EntityFinder
from .pieces import pieces
from .tagged import Tagged


def _as_read(batch: RecordBatch) -> RecordBatch:
    """Return a batch with the text of each web page in place of its source."""
    pairs = zip(batch.texts, batch.origins, strict=True)
    return batch._replace(texts=[shown(text) if own.is_html else text for text, own in pairs])


class Renderer:
    """Tags a batch of records and gives its part of the output."""

    def __init__(self, spec: PipelineSpec, output_format: str, names_files: bool) -> None:
        """Open the pipeline.

        With `names_files`, a table of entities says which file each is from.
        """
        self._settings = spec, output_format, names_files
        self._spans_key, self._names_files = spec.spans_key, names_files
        self._finder = EntityFinder(spec)
        self._render = getattr(self, f"_{output_format}")
        # The products are small, and BLAS threads would only compete with other workers.
        threadpool_limits(1)

    def warm_up(self) -> None:
        """Tag one text, so that forked workers share the opened tables and compiled kernels."""
        self(next(in_batches([Record({"": ""}, "Ana vive en Lima. ana vive en lima.")])))

    def __reduce__(self) -> tuple[type["Renderer"], tuple[Any, ...]]:
        return Renderer, self._settings

    def __call__(self, batch: RecordBatch) -> tuple[int, Any]:
        return sum(map(len, batch.texts)), self._render(batch)

    def _found(self, batch: RecordBatch) -> dict[str, Tagged]:
        """Return the entities and any alternatives, by the name of the field that they go in."""
        best, others = self._finder.tag(batch.texts)
        key = self._spans_key
        return {"ents": best.rounded()} | ({key: others.rounded()} if key else {})

    def _jsonl(self, batch: RecordBatch) -> bytes:
        records = batch.fields()
        for name, found in self._found(batch).items():
            for fields, entities in zip(records, found.by_text(), strict=True):
                add_field(fields, name, entities)
        return json_lines(records)

    def _parquet(self, batch: RecordBatch) -> Any:
        from .parquet import table_of

        table = table_of(batch)
        metadata = table.schema.metadata  # where pandas keeps its index and types
        for name, found in self._found(batch).items():
            names = table.column_names
            table = table.rename_columns([free_name(n, names) if n == name else n for n in names])
            table = table.append_column(name, found.to_arrow())
        return table.replace_schema_metadata(metadata)

    def _csv(self, batch: RecordBatch) -> entity_table.TablePart:
        found = self._found(batch)[self._spans_key or "ents"]
        return entity_table.render_part(batch, found, self._names_files)

    def _html(self, batch: RecordBatch) -> entity_page.PagePart:
        batch = _as_read(batch)
        return entity_page.render_part(batch, self._found(batch)["ents"])

    def _mentions(self, batch: RecordBatch) -> mentions.MentionsPart:
        batch = _as_read(batch)
        return mentions.mentions_in(batch, self._found(batch)["ents"])

    def _docs(self, batch: RecordBatch) -> Iterator[Doc]:
        texts = (storable(piece) for text in batch.texts for piece in pieces([text]))
        return self._finder.nlp.pipe(texts)

    def _conll(self, batch: RecordBatch) -> bytes:
        return "".join(conll_text(tokenised(doc)) for doc in self._docs(batch)).encode()

    def _conllu(self, batch: RecordBatch) -> bytes:
        return "".join(conllu_text(tokenised(doc)) for doc in self._docs(batch)).encode()

    def _spacy(self, batch: RecordBatch) -> bytes:
        return DocBin(store_user_data=True, docs=self._docs(batch)).to_bytes()


def write(parts: Iterable[Any], output_format: str, file: IO[bytes]) -> None:
    if output_format == "spacy":
        # A DocBin is one compressed whole, so this form alone is held in memory.
        docs = DocBin(store_user_data=True)
        for part in parts:
            docs.merge(DocBin(store_user_data=True).from_bytes(part))
        file.write(docs.to_bytes())
    elif output_format == "html":
        entity_page.write_page(parts, file)
    elif output_format == "parquet":
        from .parquet import write_parquet

        write_parquet(parts, file)
    elif output_format == "mentions":
        mentions.write_mentions(parts, file)
    elif output_format == "csv":
        entity_table.write_table(parts, file)
    else:
        for part in parts:
            file.write(part)
            file.flush()  # so that a run which is stopped ends on a whole record
