"""Checking what a template returns, since the kernels that read it check no bounds."""

import numpy as np

from ..base.errors import UserError
from ..base.jit import kernel
from ..crf.sums import LINK
from ..text.tokens import Tokens
from .template import Template


def _checked(template: Template, array: np.ndarray, n_rows: int, *dtypes: type) -> np.ndarray:
    shape = n_rows, len(template.columns)
    if not isinstance(array, np.ndarray) or array.shape != shape or array.dtype not in dtypes:
        found = (
            f"{array.dtype} of shape {array.shape}"
            if isinstance(array, np.ndarray)
            else type(array)
        )
        raise UserError(
            f"The template {type(template).__name__} must give an array of "
            f"{' or '.join(dtype.__name__ for dtype in dtypes)} of shape {shape}, not {found}."
        )
    return array


def checked_keys(template: Template, keys: np.ndarray, n_rows: int) -> np.ndarray:
    return _checked(template, keys, n_rows, np.uint64)


def checked_values(template: Template, values: np.ndarray, n_rows: int) -> np.ndarray:
    return _checked(template, values, n_rows, np.float32, np.uint8)


@kernel
def _within(links: np.ndarray, n_tokens: int, n_types: int, first_slot: int, n_slots: int) -> bool:
    fine = True
    for link in links:
        fine &= (0 <= link.token < n_tokens) & (0 <= link.word < n_types)
        fine &= 0 <= link.slot - first_slot < n_slots
    return fine


def checked_links(
    template: Template, links: np.ndarray, tokens: Tokens, first_slot: int
) -> np.ndarray:
    sizes = len(tokens), len(tokens.facts.flags), first_slot, len(template.columns)
    is_list = isinstance(links, np.ndarray) and links.dtype == LINK and links.ndim == 1
    if not (is_list and _within(links, *sizes)):
        raise UserError(
            f"The template {type(template).__name__} must give an array of `crf.sums.LINK`, whose "
            "tokens and word types are the batch's, and whose slots are its own."
        )
    return links
