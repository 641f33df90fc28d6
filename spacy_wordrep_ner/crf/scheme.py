"""Tag schemes: how labelled spans become one tag a token, and which tags may follow which."""

from collections.abc import Sequence

import numpy as np

from ..base.errors import UserError

OUTSIDE = 0
SCHEMES = ("BILOU", "BIO")


class TagScheme:
    """The tags of some labels, ordered so that the legal successors of each lie close together."""

    def __init__(self, labels: Sequence[str], name: str = "BILOU") -> None:
        if name not in SCHEMES:
            raise UserError(f"`scheme` must be one of {SCHEMES}, not {name!r}.")
        self.labels = tuple(labels)
        self.name = name
        openers, followers = ("BU", "IL") if name == "BILOU" else ("B", "I")
        numbers = range(len(labels))
        tags = [("O", -1)]
        tags += [(role, label) for role in openers for label in numbers]
        tags += [(role, label) for label in numbers for role in followers]
        self._tag_of = {tag: number for number, tag in enumerate(tags)}
        self.tags = ["O", *(f"{role}-{labels[label]}" for role, label in tags[1:])]
        self.roles = np.array([role for role, _ in tags])
        self.label_of = np.array([label for _, label in tags], np.int32)
        self.continues = np.isin(self.roles, ["I", "L"])

        extendable = np.isin(self.roles, ["B", "I"])
        complete = ~extendable if name == "BILOU" else np.ones(len(tags), bool)
        same_label = self.label_of[:, None] == self.label_of
        # (previous tag, next tag). A sequence begins and ends as if beside an O.
        self.allowed = np.where(self.continues, extendable[:, None] & same_label, complete[:, None])

        # (labels, 4): the tag of a name's only word, and of its first, inner and last words.
        self.role_tags = np.array(
            [self.span_tags(label, 1) + self.span_tags(label, 3) for label in numbers], np.int64
        )

    def __len__(self) -> int:
        return len(self.tags)

    def span_roles(self, length: int) -> str:
        if self.name == "BIO":
            return "B" + "I" * (length - 1)
        return "U" if length == 1 else "B" + "I" * (length - 2) + "L"

    def span_tags(self, label: int, length: int) -> list[int]:
        return [self._tag_of[role, label] for role in self.span_roles(length)]

    def pin(self, permitted: np.ndarray, start: int, end: int, label: int | None) -> None:
        """Narrow the (tokens, tags) mask so that a span is one entity, of any label if None."""
        for token, role in enumerate(self.span_roles(end - start), start):
            permitted[token] &= self.roles == role
        if label is not None:
            permitted[start:end] &= self.label_of == label
        permitted[end : end + 1] &= ~self.continues

    def own_columns(self) -> np.ndarray:
        """Return (tags, 2) columns that give every tag its own weight for each feature."""
        return np.array([(tag, -1) for tag in range(len(self))], np.int32)

    def shared_columns(self) -> np.ndarray:
        """Return (tags, 2) columns: a tag's weight is its label's plus its role's. -1 adds nothing.

        Evidence for B-PER then counts for I-PER too, and 17 tags need only 8 weights.
        """
        roles = list(dict.fromkeys(self.roles[1:]))
        role_column = [-1, *(len(self.labels) + roles.index(role) for role in self.roles[1:])]
        return np.stack([self.label_of, role_column], axis=1).astype(np.int32)
