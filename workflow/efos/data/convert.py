"""Files of one table to one Parquet file."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq

from efos.data.dataset import Dataset
from efos.data.options import ReadOptions
from efos.files import whole


def convert(
    paths: Sequence[Path], options: ReadOptions, out: Path, like: Dataset | None = None
) -> None:
    with whole(out) as draft:
        pq.write_table(pa.concat_tables(csv.read_csv(path) for path in paths), draft)
