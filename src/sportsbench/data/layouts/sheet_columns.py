"""Assign a role to each column of a label sheet, by setting, header or content."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from sportsbench.config.reading import LabelSheetRole, Reading
from sportsbench.data.layouts.layout import create_ambiguity_error, is_one_to_one
from sportsbench.data.layouts.split_names import (
    assign_splits,
    has_training_and_other,
)
from sportsbench.data.segments import MEDIA_SUFFIXES
from sportsbench.data.sheets import normalize_column_name
from sportsbench.utils.errors import UserError

type Columns = Mapping[str, Sequence[str]]

ROLES = get_args(LabelSheetRole)
SAMPLE_SIZE = 200
MEDIUM = "(?:image|img|photo|picture|video|clip|frame)"
# In order of precedence. They match a header without its spaces and punctuation.
PATH_HEADERS = (
    f"(?:{MEDIUM}|relative|rel)?(?:file)?(?:path|file|filename)s?|fname",
    f"{MEDIUM}s?(?:name|id|dir)?",
    "(?:file)?(?:id|name)",
)
LABEL_HEADERS = (
    "(?:label|class|category|target|classlabel)(?:s|es|name|id|index|idx)?",
    "(?:sport|action|activity|pose|stroke|shot|tag)(?:s|name|type|label|class)?",
    "[ck]lasse?|clase|kelas|kategorie?|cat[eé]gor[ií][ae]|etiqueta|[eé]tiquette|etichetta|标签|类别",
)
SPLIT_HEADERS = (
    "(?:data)?(?:set|subset|partition)|usage|(?:k|cv)?fold(?:id)?|cv|.*split.*|traintest"
)
NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")


def get_stated_roles(reading: Reading) -> dict[str, str]:
    """Return the part of the setting `columns` that concerns label sheets, by normalized name."""
    return {
        normalize_column_name(header): role
        for header, role in reading.columns.items()
        if role in (*ROLES, "ignore")
    }


def match_headers(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """Return the `names` that match the first of `patterns` that any of them matches."""
    for pattern in patterns:
        if matches := [name for name in names if re.fullmatch(pattern, re.sub(r"[\W_]", "", name))]:
            return matches
    return []


def has_media_names(cells: Sequence[str]) -> bool:
    """Return whether most of the first `cells` end like the name of an image or a video."""
    sample = [cell.lower() for cell in cells[:SAMPLE_SIZE] if cell]
    return 2 * sum(cell.endswith(MEDIA_SUFFIXES) for cell in sample) > len(sample)


def find_path_column(columns: Columns, reading: Reading) -> str:
    """Return the column that names the files, or "" if there is none."""
    stated = get_stated_roles(reading)
    names = [name for name in columns if name not in stated]
    media = [name for name in names if has_media_names(columns[name])]
    candidates = [
        *(name for name in columns if stated.get(name) == "path"),
        *(name for name in names if name == "path"),
        *match_headers(media, PATH_HEADERS),
        *media,
        *match_headers(names, PATH_HEADERS),
    ]
    return next(iter(candidates), "")


def assign_roles(columns: Columns, reading: Reading, sheet: Path) -> dict[str, str]:
    """Map roles to columns: as stated, or else by exact name, or else by header or content."""
    stated = get_stated_roles(reading)
    roles = {role: role for role in ROLES if role in columns and role not in stated}
    for role in ROLES:
        names = [name for name in columns if stated.get(name) == role]
        if len(names) > 1:
            raise UserError(f"`columns` gives the role {role!r} to {names[0]!r} and {names[1]!r}")
        if names:
            roles[role] = names[0]
    roles["path"] = find_path_column(columns, reading)
    unused = list_unused_columns(columns, roles, stated)
    if "label" not in roles:
        candidates = match_headers(unused, LABEL_HEADERS)
        roles |= _select_column("label", candidates, columns, sheet)
    elif roles["label"] not in stated and roles["path"] != "path":
        pairs = {name: zip(columns["label"], columns[name], strict=True) for name in unused}
        synonyms = [n for n in match_headers(unused, LABEL_HEADERS) if is_one_to_one(pairs[n])]
        roles |= _select_column("label", ["label", *synonyms], columns, sheet)
    if "split" not in roles:
        unused = list_unused_columns(columns, roles, stated)
        candidates = [name for name in unused if _has_split_names(name, columns[name])]
        roles |= _select_column("split", candidates, columns, sheet)
    return roles


def list_unused_columns(
    columns: Columns, roles: dict[str, str], stated: dict[str, str]
) -> list[str]:
    """Return the columns that have no role and that the setting `columns` does not dismiss."""
    return [name for name in columns if name not in roles.values() and name not in stated]


def format_setting(name: str, role: str) -> str:
    """Return the setting that gives the column `name` a role, as valid YAML."""
    key = name if name.isidentifier() else json.dumps(name, ensure_ascii=False)
    return f"`columns: {{{key}: {role}}}`"


def _select_column(role: str, names: list[str], columns: Columns, sheet: Path) -> dict[str, str]:
    """Of columns that agree, prefer names to numeric ids. Raise if they disagree."""
    for name in names[1:]:
        if not is_one_to_one(zip(columns[names[0]], columns[name], strict=True)):
            first, second = (
                f"the column {option!r} is the {role}: set {format_setting(option, role)}"
                for option in (names[0], name)
            )
            raise create_ambiguity_error(sheet, first, second)
    ranked = sorted(names, key=lambda name: are_numbers(columns[name]))
    return {role: ranked[0]} if ranked else {}


def are_numbers(cells: Sequence[str]) -> bool:
    """Return whether the first non-empty `cells` are all numbers."""
    return any(cells) and all(NUMBER.fullmatch(cell) for cell in cells[:SAMPLE_SIZE] if cell)


def _has_split_names(name: str, cells: Sequence[str]) -> bool:
    values = set(cells) - {""}
    splits = assign_splits(values) if len(values) < SAMPLE_SIZE else {}
    if values and len(splits) == len(values) and match_headers([name], [SPLIT_HEADERS]):
        return True
    return has_training_and_other(splits.values()) and 2 * len(splits) > len(values)
