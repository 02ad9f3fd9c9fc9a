"""Softmax attention."""

import math

import numpy as np

from enzpy.marks.annotations import stop_gradient
from enzpy.nn.precision import as_floats


def scaled_dot_product_attention(
    query: np.ndarray,
    key: np.ndarray,
    value: np.ndarray,
    attn_mask: np.ndarray | None = None,
    *,
    is_causal: bool = False,
    scale: float | None = None,
) -> np.ndarray:
    """`softmax(scale * query @ key.mT + attn_mask) @ value`, over the last two axes.

    A boolean mask is True where a query may see a key. With `is_causal`, query `i` sees no key
    after the `i`th. A query that sees no key gives zeros. `scale` defaults to `1 / sqrt(width)`.
    """
    if query.ndim < 2 or key.ndim < 2 or value.ndim < 2:
        raise ValueError("attention: `query`, `key` and `value` need at least 2 dimensions")
    if query.shape[-1] != key.shape[-1]:
        raise ValueError("attention: `query` and `key` differ in width")
    if key.shape[-2] != value.shape[-2]:
        raise ValueError("attention: `key` and `value` differ in length")
    factor = 1 / math.sqrt(max(query.shape[-1], 1)) if scale is None else float(scale)
    scores = (as_floats(query) @ key.mT) * factor
    if attn_mask is not None:
        scores = _masked(scores, attn_mask)
    if is_causal:
        scores = _masked(scores, np.tri(query.shape[-2], key.shape[-2], dtype=np.bool_))
    return _softmax(scores) @ value


def _masked(scores: np.ndarray, mask: np.ndarray) -> np.ndarray:
    stretched = np.broadcast_to(mask, scores.shape)
    if mask.dtype == np.bool_:
        return np.where(stretched, scores, -np.inf)
    if np.issubdtype(mask.dtype, np.floating):
        return scores + stretched.astype(scores.dtype, copy=False)
    # Zeros and ones would be added, where a selection was most likely meant.
    raise TypeError("attention: `attn_mask` must hold bools or floats")


def _softmax(scores: np.ndarray) -> np.ndarray:
    """Along the last axis. A row of nothing but -inf gives zeros."""
    peak = stop_gradient(scores).max(axis=-1, keepdims=True, initial=np.finfo(scores.dtype).min)
    weights = np.exp(scores - peak)
    total = weights.sum(axis=-1, keepdims=True)
    return weights * (1 / np.where(total == 0, 1, total))
