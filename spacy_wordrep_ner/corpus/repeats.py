"""One annotation for a text that is there several times, as when several people labelled it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from .notes import Notes
from .records import Annotated, Document, TokenFile
from .tags import UNKNOWN

_REPEATED = (
    "repeats of a text were merged, keeping the ground truth or else the most common set of spans"
)
_NEVER_MARKED = (
    "repeated texts have no span in any copy, and are read as having no entities. If nobody has "
    "labelled them yet, export only the finished texts"
)
_DISPUTED = "spans that only another copy of their text has are left out of training"


def _best(versions: Sequence[frozenset[Hashable]]) -> int:
    """Return the most common set of spans, or else the largest, or else the last.

    An empty set wins only if all are empty: Doccano gives every member every text.
    """
    votes = Counter(filter(None, versions))
    return max(range(len(versions)), key=lambda i: (votes[versions[i]], len(versions[i]), i))


def _merged_text(copies: Sequence[Annotated], notes: Notes) -> Annotated:
    copies = [copy for copy in copies if copy.final] or copies
    complete = [copy for copy in copies if not copy.partial]
    if not complete:
        return copies[-1]._replace(spans=[span for copy in copies for span in copy.spans])
    labelled = [frozenset(span for span in copy.spans if span[2] != UNKNOWN) for copy in complete]
    chosen = complete[_best(labelled)]
    if len(copies) > 1 and not any(copy.spans for copy in copies):
        notes.add(_NEVER_MARKED, chosen.origin, chosen.text)
    spans, seen = list(chosen.spans), set(chosen.spans)
    for copy in copies:
        for start, end, label in copy.spans:
            if (start, end, label) not in seen:
                seen.add((start, end, label))
                spans.append((start, end, UNKNOWN))
                notes.add(_DISPUTED, copy.origin, copy.text[start:end])
    return chosen._replace(spans=spans)


def _spans(file: TokenFile) -> frozenset[tuple[int, int, int, str]]:
    return frozenset((n, *span) for n, found in enumerate(file.sentences) for span in found.spans)


def _merged_file(copies: Sequence[TokenFile], notes: Notes) -> TokenFile:
    versions = [_spans(copy) for copy in copies]
    best = _best(versions)
    sentences = [found._replace(spans=list(found.spans)) for found in copies[best].sentences]
    seen = set(versions[best])
    for copy, version in zip(copies, versions, strict=True):
        for number, start, end, _ in sorted(version - seen):
            sentences[number].spans.append((start, end, UNKNOWN))  # type: ignore[attr-defined]
            text = " ".join(sentences[number].words[start:end])
            notes.add(_DISPUTED, f"{copy.origin}, sentence {number + 1}", text)
        seen |= version
    return copies[best]._replace(sentences=sentences)


def without_repeats(documents: Sequence[Document], notes: Notes) -> list[Document]:
    """Merge the copies of each text.

    Of files of tokens, only whole ones that disagree are merged.
    """
    several_files = sum(isinstance(document, TokenFile) for document in documents) > 1
    groups: dict[Hashable, list[Document]] = defaultdict(list)
    for number, document in enumerate(documents):
        if isinstance(document, Annotated):
            groups[document.text].append(document)
        elif isinstance(document, TokenFile) and several_files:
            groups[tuple(tuple(found.words) for found in document.sentences)].append(document)
        else:
            groups[number].append(document)
    kept: list[Document] = []
    for copies in groups.values():
        texts = [copy for copy in copies if isinstance(copy, Annotated)]
        files = [copy for copy in copies if isinstance(copy, TokenFile)]
        if len(texts) > 1:
            for text in texts[1:]:
                notes.add(_REPEATED, text.origin, text.text)
            kept.append(_merged_text(texts, notes))
        elif len(files) > 1 and len(set(map(_spans, files))) > 1:
            for file in files[1:]:
                notes.add(_REPEATED, file.origin)
            kept.append(_merged_file(files, notes))
        else:
            kept += copies
    return kept
