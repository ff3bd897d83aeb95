"""Read a user's table of subject, time, activity, heart rate and sensor columns."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from sportsbench.data.spelling import require_consistent_spelling
from sportsbench.wearables.cells import read_text_table
from sportsbench.wearables.invalid_codes import find_invalid_codes
from sportsbench.wearables.numbers import NumberParser
from sportsbench.wearables.recordings import Recording
from sportsbench.wearables.row_order import order_rows
from sportsbench.wearables.times import parse_seconds

IGNORED_REASON = "the study's `columns` ignores it"


def read_table(path: Path, roles: Mapping[str, str]) -> Iterator[Recording]:
    """Yield each subject's recording, in which every other numeric column is a channel.

    Args:
        path: A CSV or xlsx file.
        roles: The roles that the study assigns, by normalized header.
    """
    table = read_text_table(path, roles)
    subjects, activity_names = table.get_column("subject"), table.get_column("activity")
    table.require_valid(subjects, subjects != "", "is empty")
    require_consistent_spelling("activities", set(activity_names.unique()))
    activity, activities = pd.factorize(activity_names.mask(activity_names == ""), sort=True)
    parser = NumberParser(table)
    numbers = pd.DataFrame({"time": parse_seconds(table, parser)})
    numbers["activity"] = np.where(activity < 0, np.nan, activity)
    numbers["heart_rate"] = parser.parse_column(table.get_column("heart_rate"))

    unused_columns = {}
    channels = []
    for header in sorted(table.cells.columns.drop(list(table.headers.values()))):
        if roles.get(header) == "ignore":
            unused_columns[header] = IGNORED_REASON
        elif header in table.headers or roles.get(header) in table.headers:
            role = roles.get(header, header)
            unused_columns[header] = f"it is a second column for {role}"
        elif roles.get(header) == "sensor" or parser.has_numbers(table.cells[header]):
            with np.errstate(over="ignore"):
                values = parser.parse_column(table.cells[header]).astype(np.float32)
            numbers[header] = values.mask(np.isinf(values))
            channels.append(header)
        else:
            unused_columns[header] = "it holds no numbers"

    for subject, unordered_rows in numbers.groupby(subjects):
        invalid_codes = {}
        for name in channels:
            if codes := find_invalid_codes(unordered_rows[name].to_numpy()):
                invalid_codes[name] = codes
                unordered_rows[name] = unordered_rows[name].mask(unordered_rows[name].isin(codes))
        rows = order_rows(table, unordered_rows)
        yield Recording(
            subject=str(subject),
            time=rows["time"].to_numpy(),
            activity=rows["activity"].fillna(-1).to_numpy(int),
            activities=list(activities),
            heart_rate=rows["heart_rate"].to_numpy(),
            sensors={name: rows[name].to_numpy() for name in channels},
            unused_columns=unused_columns,
            invalid_codes=invalid_codes,
            headers=list(table.cells),
        )
