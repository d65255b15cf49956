"""A converted table to the rows that tuning reads."""

import hashlib
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from efos.data import folds
from efos.data.dataset import (
    BLOCK,
    DRAW,
    LABEL,
    TEST_BLOCK,
    About,
    Dataset,
    NumberColumn,
    partitions_for,
)
from efos.data.hashing import fingerprints, mix
from efos.data.options import ReadOptions, SplitOptions
from efos.files import whole


def prepare(
    table: Path,
    options: ReadOptions,
    split: SplitOptions,
    seed: int,
    out: Path,
    *,
    name: str,
    origin: Literal["paper", "real", "synthetic"] = "real",
    source: str = "",
    expected_shape: tuple[int, int] | None = None,
    like: Dataset | None = None,
) -> Dataset:
    data = pq.ParquetFile(table).read()
    label = options.label or data.column_names[-1]
    classes, labels, sizes = np.unique(
        data[label].to_numpy(), return_inverse=True, return_counts=True
    )
    if len(classes) == 2 and sizes[0] < sizes[1]:
        classes, labels = classes[::-1], 1 - labels
    used = {n: data[n].combine_chunks().cast(pa.float64()) for n in data.column_names if n != label}
    used = {n: values for n, values in used.items() if len(values.unique()) > 1}
    keys = np.zeros(len(data), np.uint64)
    for values in used.values():
        keys = mix(keys, fingerprints(values))
    checksum = hashlib.sha256(np.sort(mix(keys, labels)).tobytes()).hexdigest()
    keys = mix(keys, seed)
    buckets = keys % np.uint64(folds.BUCKETS)
    counts = folds.count(buckets, labels, folds.BUCKETS, len(classes))
    dealt = folds.deal(counts, split)
    blocks = dealt[buckets]
    keys = mix(keys, labels)
    order = np.lexsort((blocks, keys))
    draws = folds.draws(mix(keys, 1), blocks, labels)
    columns = []
    for column, values in used.items():
        seen = values.to_numpy()[order][blocks[order] != TEST_BLOCK]
        columns.append(
            NumberColumn(
                name=column, mean=seen.mean(), std=seen.std(ddof=1), low=seen.min(), high=seen.max()
            )
        )
    dataset = Dataset(
        about=About(
            name=name,
            origin=origin,
            source=source,
            checksum=checksum,
            rows=len(data),
            features=len(used),
            label=label,
            classes=tuple(map(str, classes)),
        ),
        label_type="string" if classes.dtype == object else "bigint",
        columns=tuple(columns),
        split=folds.tally(counts, dealt, split.folds),
        partitions=partitions_for(len(data), len(used)),
    )
    rows = pa.table({**used, LABEL: labels.astype(float), BLOCK: blocks, DRAW: draws})
    with whole(out) as draft:
        (draft / "rows").mkdir(parents=True)
        for number, part in enumerate(np.array_split(order, dataset.partitions)):
            pq.write_table(
                rows.take(part),
                draft / "rows" / f"part-{number:05}.parquet",
                compression="none",
                use_dictionary=False,
                row_group_size=len(part),
            )
        dataset.save(draft / "dataset.json")
    return dataset
