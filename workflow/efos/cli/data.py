"""`efos inspect`, and the options for reading a table that the other commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from pydantic import ValidationError

from efos.data.options import ReadOptions, SplitOptions, is_remote
from efos.errors import EfosError
from efos.record import Record

if TYPE_CHECKING:
    from efos.data.inspection import Inspection

app = typer.Typer()
R = TypeVar("R", bound=Record)


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(f"--{name}", metavar=metavar, help=text, show_default=False)


Label = Annotated[
    str | None, _option("label", "COLUMN", "The column to predict: a name, or a position from 1.")
]
Member = Annotated[
    str | None, _option("member", "NAME", "The file to read from an archive or a folder.")
]
Drop = Annotated[list[str] | None, _option("drop", "COLUMN", "Leave this column out. Repeatable.")]
Keep = Annotated[
    list[str] | None, _option("keep", "COLUMN", "Use a column that would be left out. Repeatable.")
]
TimeColumn = Annotated[
    str | None,
    _option(
        "time-column",
        "COLUMN",
        "Score on later rows than are trained on, by this column or by file_order.",
    ),
]
GroupColumn = Annotated[
    str | None,
    _option("group-column", "COLUMN", "Keep rows with the same value on one side of every split."),
]
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header", help="Whether the first row names the columns.", show_default=False
    ),
]
Separator = Annotated[str | None, _option("separator", "MARK", "One character, tab or space.")]
Quote = Annotated[str | None, _option("quote", "MARK", "The mark around cells: \" or ' or none.")]
Decimal = Annotated[str | None, _option("decimal", "MARK", "The decimal mark: . or ,")]
Encoding = Annotated[
    str | None, _option("encoding", "NAME", "Such as cp1252 or utf-16. Default: utf-8.")
]
Names = Annotated[list[str] | None, _option("names", "A,B,...", "A name for each column.")]
Missing = Annotated[
    list[str] | None, _option("missing", "VALUE", "Another value that means missing. Repeatable.")
]
Categorical = Annotated[
    list[str] | None,
    _option("categorical", "COLUMN", "Read these numbers as categories. Repeatable."),
]
MinClassRows = Annotated[
    int | None, _option("min-class-rows", "N", "Leave out classes with fewer rows.")
]
TestShare = Annotated[
    float | None,
    _option("test-share", "SHARE", "The share of rows kept for the test score. Default: 0.2."),
]
Folds = Annotated[int | None, _option("folds", "N", "Cross-validation folds. Default: 3.")]


def from_options(record: type[R], context: typer.Context) -> R:
    """A ReadOptions or SplitOptions from the command's parameters that bear its fields' names."""
    given = {
        k: v
        for k, v in context.params.items()
        if k in record.model_fields and v not in (None, (), [])
    }
    try:
        return record(**given)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        if not first["loc"]:
            raise EfosError(f"The options conflict: {reason}.") from None
        option = str(first["loc"][0]).replace("_", "-")
        raise EfosError(f"--{option} cannot be {first['input']!r}: {reason}.") from None


@app.command()
def inspect(
    context: typer.Context,
    data: Annotated[
        list[str], typer.Argument(metavar="DATA...", help="The file, folder or files of one table.")
    ],
    label: Label = None,
    member: Member = None,
    drop: Drop = None,
    keep: Keep = None,
    time_column: TimeColumn = None,
    group_column: GroupColumn = None,
    header: Header = None,
    separator: Separator = None,
    quote: Quote = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    names: Names = None,
    missing: Missing = None,
    categorical: Categorical = None,
    min_class_rows: MinClassRows = None,
    test_share: TestShare = None,
    folds: Folds = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show a table's classes, the columns that would be used, and those left out."""
    import json

    from efos.data import inspection

    for location in data:
        if is_remote(location) or location.startswith(("http://", "https://")):
            raise EfosError(f"{location} is a URI, and inspect reads local files. Give a path.")
    found = inspection.inspect(
        [Path(location).expanduser() for location in data],
        from_options(ReadOptions, context),
        from_options(SplitOptions, context),
    )
    typer.echo(json.dumps(found.model_dump(mode="json"), indent=1) if as_json else _as_text(found))


def _as_text(found: "Inspection") -> str:
    import textwrap

    from efos.data.names import listing

    def shown(name: str) -> str:
        return name if name.isprintable() else repr(name)

    lines = [
        f"{found.rows:,} rows",
        "",
        f"Label {shown(found.label)}: {len(found.classes)} classes",
    ]
    width = max(len(shown(name)) for name in found.classes)
    for name, rows in found.classes.items():
        lines.append(f"  {shown(name):<{width}}  {rows:>9,}  {rows / found.rows:6.1%}")
    lines += ["", f"Features: {len(found.features):,}"]
    for kind, title in (("number", "numbers"), ("category", "categories"), ("vector", "vectors")):
        if names := [name for name in found.features if found.kinds[name] == kind]:
            text = f"{title} ({len(names):,}): {listing(names, 40)}"
            lines += textwrap.wrap(
                text, 100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
            )
    if found.dropped:
        lines += ["", "Left out (--keep COLUMN overrules)"]
        width = max(len(shown(name)) for name in found.dropped)
        lines += [f"  {shown(name):<{width}}  {why}" for name, why in found.dropped.items()]
    if split := found.split:
        way = "in time order" if split.ordered else "stratified"
        lines += ["", f"Split: {sum(split.test):,} test rows and {split.folds} folds, {way}"]
    if found.notes:
        lines += ["", "Notes", *(f"  {note}" for note in found.notes)]
    return "\n".join(lines)
