"""Which rows are test rows, and which lie in each fold.

A hash of a row's features puts it in a bucket, so equal rows stay together, and whole buckets are
dealt out to the blocks. Only each bucket's class counts are needed for that, so the same code
splits a file and a DataFrame on a cluster.
"""

import numpy as np

from efos.data.dataset import TEST_BLOCK, Split
from efos.data.options import SplitOptions

BUCKETS = 4096


def count(buckets: np.ndarray, labels: np.ndarray, size: int, classes: int) -> np.ndarray:
    """The rows of each class in each of `size` buckets."""
    cells = buckets.astype(np.int64) * classes + labels
    return np.bincount(cells, minlength=size * classes).reshape(size, classes)


def deal(counts: np.ndarray, options: SplitOptions) -> np.ndarray:
    """The block of each bucket, such that each block holds its share of every class."""
    shares = np.full(options.folds, (1 - options.test_share) / options.folds)
    if options.test_share:
        shares = np.append(shares, options.test_share)
    totals = np.maximum(counts.sum(axis=0), 1).astype(float)
    sizes = counts.sum(axis=1)
    rarest = np.where(counts > 0, totals, np.inf).min(axis=1)
    held = np.zeros((len(shares), len(totals)))
    blocks = np.zeros(len(counts), np.int32)
    # A class in two folds' blocks is in every fold's training rows.
    unsafe = counts.any(axis=0)
    # Small buckets of common classes come last, and even out what the others left.
    for bucket in np.lexsort((-sizes, rarest))[: np.count_nonzero(sizes)]:
        rows = counts[bucket]
        fullness = ((held + rows / 2) * (rows / totals**2)).sum(axis=1) / shares
        gains = np.zeros(len(shares))
        if needed := unsafe[rows > 0].any():
            gains[: options.folds] = (held[: options.folds, unsafe & (rows > 0)] == 0).sum(axis=1)
        block = np.lexsort((held.sum(axis=1), fullness, -gains))[0]
        held[block] += rows
        blocks[bucket] = block
        if needed:
            unsafe &= np.count_nonzero(held[: options.folds], axis=0) < 2
    return np.where(blocks == options.folds, TEST_BLOCK, blocks).astype(np.int32)


def tally(counts: np.ndarray, blocks: np.ndarray, folds: int, ordered: bool = False) -> Split:
    def rows(block: int) -> tuple[int, ...]:
        return tuple(counts[blocks == block].sum(axis=0).tolist())

    return Split(
        ordered=ordered, test=rows(TEST_BLOCK), blocks=tuple(map(rows, range(folds + ordered)))
    )


def draws(keys: np.ndarray, blocks: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row's rank by `keys` within its block and class, as a share in [0, 1)."""
    strata = (blocks.astype(np.int64) - TEST_BLOCK) * (labels.max() + 1) + labels
    order = np.lexsort((keys, strata))
    sizes = np.bincount(strata)
    ranks = np.empty(len(keys))
    ranks[order] = np.arange(len(keys)) - (np.cumsum(sizes) - sizes)[strata[order]]
    return ranks / sizes[strata]
