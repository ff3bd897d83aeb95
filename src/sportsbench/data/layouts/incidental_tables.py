"""Recognise the tables beside class directories that name files but cannot change the reading.

Credits, sizes, download addresses and a model's outputs are such tables. Their defects, such as
another encoding or ambiguous file names, are no reason to refuse the data.
"""

import re
from collections.abc import Collection, Sequence

from sportsbench.config.reading import Reading
from sportsbench.data.layouts.overlooked_columns import has_role_column
from sportsbench.data.layouts.sheet_columns import (
    LABEL_HEADERS,
    find_path_column,
    get_stated_roles,
    match_headers,
)
from sportsbench.data.layouts.sheet_header import SheetCells
from sportsbench.data.layouts.sheet_values import decode_one_hot_labels
from sportsbench.data.segments import MEDIA_SUFFIXES
from sportsbench.data.sheets import normalize_column_name

PREDICTION_HEADER = "pred(?:icted|iction).*|y?pred|conf|confidence|prob|probability"


def is_incidental(table: SheetCells, classes: Collection[str], reading: Reading) -> bool:
    """Return whether `table` has no group, split or time, and no labels beyond `classes`."""
    path_column = find_path_column(table.columns, reading)
    paths = table.columns.get(path_column, ())
    stated = get_stated_roles(reading)
    others = {
        name: cells
        for name, cells in table.columns.items()
        if name != path_column and stated.get(name) != "ignore"
    }
    requested = {*stated, *map(normalize_column_name, reading.metadata_columns)}
    if not paths or requested.intersection(others) or has_role_column(others, paths):
        return not paths
    names = match_headers(list(others), LABEL_HEADERS)
    labels = {label for name in names for label in others[name]}
    labels = (labels or set(decode_one_hot_labels(table, list(others)) or ())) - {""}
    is_derived = "://" in paths[0] or bool(match_headers(list(others), [PREDICTION_HEADER]))
    return len(labels) < 2 or (is_derived and labels.issubset(classes))


def has_relevant_header(rows: Sequence[Sequence[str]], counts_labels: bool) -> bool:
    """Return whether the first `rows` of an unreadable table show a group, a split or a time.

    Args:
        rows: The cells of each line, split at every separator.
        counts_labels: Whether a label column is relevant too.
    """
    files = [next((c for c in row if c.lower().endswith(MEDIA_SUFFIXES)), "") for row in rows]
    start = next((index for index, file in enumerate(files) if file), 0)
    header = rows[start - 1] if start else []
    columns = {
        name: [row[index] if index < len(row) else "" for row in rows[start:]]
        for index, name in enumerate(map(normalize_column_name, header))
        if re.fullmatch(r"\S{1,24}", name)  # longer cells are prose
    }
    has_labels = counts_labels and bool(match_headers(list(columns), LABEL_HEADERS))
    return has_labels or has_role_column(columns, files[start:])
