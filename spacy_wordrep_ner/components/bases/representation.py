"""The base of the components that give tokens a read-only attribute from a table."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.training import Example

from ...base.errors import UserError
from ...representations.table import AttributeTable, Table, live_table
from ...text.batch import Batch
from ...text.doc_notes import note_at, note_key
from ...training.annotations import components_before
from .component import Component


def _note(attribute: str) -> str:
    return f"wordrep_table:{attribute}"


def table_digest(doc: Doc, attribute: str, character: int = 0) -> str | None:
    """Return the digest of a doc's table for an attribute, which several pipelines may set."""
    name = _note(attribute)
    return doc.user_data.get(note_key(name)) or note_at(doc, name, character)[1]


def _read(attribute: str, token: Token) -> Any:
    digest = table_digest(token.doc, attribute, token.idx)
    if digest is None:
        return None
    table = live_table(digest)
    if not isinstance(table, AttributeTable):
        raise UserError(
            f"token._.{attribute} reads a table of the pipeline that made this doc. "
            "Load that pipeline, and keep a reference to it."
        )
    return table.value(token)


def _refuse(attribute: str, token: Token, value: Any) -> None:
    raise UserError(
        f"token._.{attribute} is read from a table and cannot be set. To give the recogniser "
        "values of your own, register another extension and add the feature template "
        '{"template": "extension", "name": "your_extension"}.'
    )


class Representation(Component):
    def __init__(self, nlp: Language, name: str, attribute: str) -> None:
        self.attribute = attribute
        self._table: AttributeTable | None = None
        super().__init__(nlp, name)

    def _register_extensions(self) -> None:
        existing = Token.get_extension(self.attribute)
        if existing is None:
            getter, setter = partial(_read, self.attribute), partial(_refuse, self.attribute)
            Token.set_extension(self.attribute, getter=getter, setter=setter)
        elif getattr(existing[2], "func", None) is not _read:
            raise UserError(
                f"Other code has registered token._.{self.attribute}. Give {self.name!r} "
                'another name for it, with config={"attribute": "..."}.'
            )

    def prepare(self, examples: Sequence[Example], nlp: Language) -> None:
        """Build the table as `nlp.initialize` would, if there is none yet."""
        if self._table is None:
            settings = nlp.config.interpolate()["initialize"]["components"].get(self.name, {})
            self.initialize(lambda: examples, nlp=nlp, **settings)

    def _default_table(self) -> AttributeTable | None:
        return None

    def _current_table(self) -> AttributeTable | None:
        if self._table is None:
            self._table = self._default_table()
        return self._table

    @property
    def table(self) -> AttributeTable:
        if (table := self._current_table()) is None:
            raise UserError(
                f"{self.name!r} has no table yet. Call nlp.get_pipe({self.name!r}).initialize("
                f"source=...), or set `source` under [initialize.components.{self.name}]."
            )
        return table

    def annotate(self, batch: Batch) -> None:
        batch.tables[self.attribute] = self.table.digest

    def _annotate_docs(self, docs: Sequence[Doc]) -> None:
        """Note the table's digest in each doc, without reading its tokens."""
        key, digest = note_key(_note(self.attribute)), self.table.digest
        for doc in docs:
            doc.user_data[key] = digest

    def tables(self) -> list[Table]:
        return list(filter(None, [self._current_table()]))

    def _content(self) -> dict[str, Any]:
        return {"table": self._current_table()}

    def _restore(self, content: dict[str, Any]) -> None:
        self._table = content["table"]


def earlier_tables(
    examples: Sequence[Example], nlp: Language | None, component: object
) -> dict[str, Table]:
    tables: dict[str, Table] = {}
    for name, other in components_before(nlp, component):
        if nlp and isinstance(other, Representation):
            if other.attribute in tables:
                raise UserError(
                    f"Two components set token._.{other.attribute}. Give {name!r} another name "
                    'for it, with config={"attribute": "..."}.'
                )
            other.prepare(examples, nlp)
            tables[other.attribute] = other.table
    return tables
