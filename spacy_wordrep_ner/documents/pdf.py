"""The text of a PDF."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from ..base.errors import UserError
from .limits import check_size, document_bytes

MOST_PAGES = 10_000
# A scanned page may still have a stamp or a page number as text.
_FEWEST_CHARACTERS = 20


class PdfText(NamedTuple):
    text: str  # with a form feed between pages
    n_images: int
    n_scanned_pages: int


def _page_text(page: pdfium.PdfPage) -> str:
    # PDFium joins a word that was split over two lines, and leaves one of these for its hyphen.
    text = page.get_textpage().get_text_range().replace("\ufffe", "-\n").replace("\x02", "-\n")
    return text.replace("\r\n", "\n") + "\n"


def _read(path: Path, document: pdfium.PdfDocument) -> PdfText:
    if len(document) > MOST_PAGES:
        raise UserError(f"{path} has more than {MOST_PAGES:,} pages, the limit. Split it.")
    texts, size, n_images, n_scanned = [], 0, 0, 0
    for page in document:
        with closing(page):
            texts.append(_page_text(page))
            own = sum(1 for _ in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
        n_images, size = n_images + own, size + len(texts[-1])
        n_scanned += own > 0 and len(texts[-1].strip()) < _FEWEST_CHARACTERS
        check_size(path, size, "its text is")
    if n_scanned == len(texts) or not any(map(str.strip, texts)):
        raise UserError(f"{path} has no text: it is scanned, or empty. Run it through OCR first.")
    return PdfText("\f".join(texts), n_images, n_scanned)


def read_pdf(path: Path) -> PdfText:
    """Return the text of each page. A scanned or encrypted file is refused."""
    try:
        with closing(pdfium.PdfDocument(document_bytes(path))) as document:
            return _read(path, document)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UserError(f"{path} is encrypted. Save a copy without its password.") from None
        raise UserError(f"{path} cannot be read as a PDF: {error}") from None
