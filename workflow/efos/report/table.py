"""A table, and its cells as people read them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from efos.report.wording import MISSING, plain, significant


@dataclass(frozen=True)
class Spread:
    """A mean over seeds, and the standard deviation if there were several."""

    mean: float
    sd: float | None = None

    def text(self, number: Callable[[float], str]) -> str:
        return number(self.mean) + ("" if self.sd is None else f" ± {number(self.sd)}")


Cell = str | int | float | Spread | None
Row = dict[str, Cell]


@dataclass(frozen=True)
class Column:
    key: str
    """The name in CSV, which leaves out keys that start with an underscore."""
    title: str
    number: Callable[[float], str] | None = significant
    """How to round the column's numbers. None marks a column of text."""
    wraps: bool = False

    def text(self, cell: Cell) -> str:
        if cell is None:
            return MISSING
        if isinstance(cell, str) or self.number is None:
            return plain(str(cell))
        return cell.text(self.number) if isinstance(cell, Spread) else self.number(cell)


@dataclass(frozen=True)
class Section:
    title: str
    about: str
    """Names the data, T and the kind of energy figure, so that a section can be quoted alone."""
    columns: Sequence[Column]
    rows: Sequence[Row]

    @property
    def shown(self) -> list[Column]:
        return [c for c in self.columns if any(row[c.key] is not None for row in self.rows)]

    @property
    def lines(self) -> list[list[str]]:
        shown = self.shown
        return [[column.text(row[column.key]) for column in shown] for row in self.rows]


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its files."""
    number: str
    """In the paper."""
    subject: str
    sections: Sequence[Section]
    notes: Sequence[str]

    @property
    def title(self) -> str:
        return f"Table {self.number}: {self.subject}"
