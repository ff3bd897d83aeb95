"""Interpret the label and split cells of a label sheet."""

import re
from collections.abc import Sequence
from pathlib import Path

from sportsbench.config.reading import Reading
from sportsbench.data.entries import SPLIT_ALIASES
from sportsbench.data.layouts.layout import create_ambiguity_error
from sportsbench.data.layouts.sheet_columns import format_setting
from sportsbench.data.layouts.sheet_header import SheetCells
from sportsbench.data.layouts.split_names import assign_splits, parse_split_name
from sportsbench.utils.errors import UserError, create_unknown_name_error

MISSING_VALUE = re.compile(
    r"(?i)#(?:\w/\w|na|nv|\W?[^\W\d][\w/]+[!?])|err:\d+"  # a spreadsheet's errors, in any language
    r"|n/a|n\.[ad]\.?|-?nan|null|[(<](?:na|null|none|blank)[)>]|undefined|unlabell?ed|\\n"
    r"|(?-i:NaT)|[-?.\u2013\u2014]+"
)
AMBIGUOUS_LABELS = ("NA", "na")  # R's missing value, or an abbreviation
TRUE_VALUES = ("1", "1.0", "true", "yes", "y")
FALSE_VALUES = ("0", "0.0", "false", "no", "n", "")
SEVERAL_LABELS = "\0"


def clear_missing_labels(
    labels: Sequence[str], files: Sequence[str], reading: Reading, sheet: Path
) -> Sequence[str]:
    """Replace missing-value markers by "", unless their files lie in a directory of that name."""
    missing = set(reading.missing_labels or ())
    signs = {"-"} if "+" in labels else set()
    for label in sorted(set(labels) - missing - signs):
        is_ambiguous = label in AMBIGUOUS_LABELS and reading.missing_labels is None
        if not (is_ambiguous or MISSING_VALUE.fullmatch(label)):
            continue
        rows = zip(labels, files, strict=True)
        if any(other == label and f"/{label}/" in f"/{file}" for other, file in rows):
            continue
        if is_ambiguous:
            raise create_ambiguity_error(
                sheet,
                f"the label {label!r} is a missing value: set `missing_labels: [{label}]`",
                "it is a class: set `missing_labels: []`",
            )
        missing.add(label)
    return ["" if label in missing else label for label in labels] if missing else labels


def decode_one_hot_labels(table: SheetCells, names: list[str]) -> list[str] | None:
    """Return each row's label if the columns `names` are one indicator per class, or None.

    A row with several indicators set has the label `SEVERAL_LABELS`.
    """
    columns = {name: table.columns[name] for name in names}
    if len(columns) < 2 or all(parse_split_name(name.removeprefix("is")) for name in columns):
        return None
    if not all(set(cells) <= {"0", "1", "0.0", "1.0"} for cells in columns.values()):
        return None
    labels = []
    for cells in zip(*columns.values(), strict=True):
        names = [name for name, cell in zip(columns, cells, strict=True) if cell in TRUE_VALUES]
        names = [
            table.headers[name] for name in names if name != "unlabeled"
        ]  # Roboflow's null class
        labels.append(SEVERAL_LABELS if len(names) > 1 else "".join(names))
    single_count = sum(label not in ("", SEVERAL_LABELS) for label in labels)
    return labels if 2 * single_count > len(labels) else None


def parse_splits(
    table: SheetCells, column: str, labels: Sequence[str] | None, reading: Reading, sheet: Path
) -> list[str]:
    """Return each row's split, or "" for all if `column` is absent or empty.

    A column such as `is_test` holds booleans. Raises on a labelled row whose cell is no split.
    """
    cells = table.columns.get(column, [""] * len(table.lines))
    values = set(cells)
    if not any(values):
        return list(cells)
    splits = assign_splits(values)
    named_split = parse_split_name(column.removeprefix("is"))
    if named_split and {value.lower() for value in values} <= {*TRUE_VALUES, *FALSE_VALUES}:
        if_true = named_split if named_split in ("train", "val") else "test"
        if_false = "test" if if_true == "train" else "train"
        splits = {v: if_true if v.lower() in TRUE_VALUES else if_false for v in values}
    for row, cell in enumerate(cells if reading.given_split else ()):
        if cell not in splits and (labels is None or labels[row]):
            error = create_unknown_name_error("split", cell, SPLIT_ALIASES.values())
            raise UserError(
                f"{sheet}, line {table.lines[row]}: {error}. If the column {column!r} is not the "
                f"split, set {format_setting(column, 'ignore')}"
            )
    return [splits.get(cell, "") for cell in cells]


def unify_numbers(kind: str, values: set[str], source: Path) -> dict[str, str]:
    """Map `1.0` to `1` if `values` has both notations. Raise on `01` beside `1`.

    Args:
        kind: A plural noun for the error message, such as `labels`.
        values: The distinct values.
        source: Where they come from, for the error message.
    """
    integers: dict[str, str] = {}
    for value in sorted(filter(re.compile(r"-?\d+").fullmatch, values)):
        if (first := integers.setdefault(value.lstrip("0"), value)) != value:
            raise UserError(
                f"{source}: the {kind} {first!r} and {value!r} are the same number; "
                "spell them identically, or rename one if they differ"
            )
    matches = filter(None, map(re.compile(r"(-?\d+)[.,]0+").fullmatch, values if integers else ()))
    return {match[0]: integers.get(match[1].lstrip("0"), match[1]) for match in matches}
