"""Find a wearable table's header, and the role of each column."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path

from sportsbench.data.sheets import Sheet, normalize_column_name, open_sheet
from sportsbench.utils.errors import UserError

REQUIRED_ROLES = ("subject", "time", "activity", "heart_rate")
# Headers that state their role, optionally followed by a unit.
HEADER_PATTERNS = {
    "time": re.compile(
        r"(time|timestamp|time_stamp|date_?time)"
        r"(_?[(\[].*[)\]]|[_/](in_)?([mμun]?s|(milli|micro|nano)?sec(ond)?s?|min(ute)?s?|h|hours))?"
    ),
    "heart_rate": re.compile(r"(heart_?rate|hr)(_?[(\[].*[)\]]|[_/]bpm)?"),
}


def normalize_roles(columns: Mapping[str, str]) -> dict[str, str]:
    """Normalize the headers of the study key `columns`, and drop the roles of label sheets."""
    return {
        normalize_column_name(header): role
        for header, role in columns.items()
        if role in (*REQUIRED_ROLES, "sensor", "ignore")
    }


def open_table(path: Path, roles: Mapping[str, str]) -> tuple[Sheet, dict[str, str]]:
    """Open a table at its header.

    Args:
        path: A CSV or xlsx file.
        roles: The roles that the study assigns, by normalized header.

    Returns:
        The table, and the header of each of `REQUIRED_ROLES`.
    """
    candidates = {
        role: [*(name for name in roles if roles[name] == role), role] for role in REQUIRED_ROLES
    }
    sheet = _find_header(path, candidates)
    headers = {}
    for role, names in candidates.items():
        matches = [
            name for name in names if name in sheet.columns and roles.get(name, role) == role
        ][:1]
        if not matches and (pattern := HEADER_PATTERNS.get(role)):
            matches = [n for n in sheet.columns if pattern.fullmatch(n) and n not in roles]
        if len(matches) != 1:
            problem = f"several columns for '{role}'" if matches else f"no column '{role}'"
            raise UserError(
                f"{path} has {problem}; its header holds: {', '.join(sheet.columns)[:200]}. "
                f"Select one in the study, as in `columns: {{HEADER: {role}}}`"
            )
        headers[role] = matches[0]
    return sheet, headers


def _find_header(path: Path, candidates: dict[str, list[str]]) -> Sheet:
    """Prefer a row that has all four headers; time and heart rate may also carry a unit."""
    complete = list(product(*candidates.values()))
    for required in (*complete, *product(candidates["subject"], candidates["activity"])):
        with suppress(UserError):
            return open_sheet(path, required)
    try:
        return open_sheet(path, complete[0])
    except UserError as error:
        if "has no column" not in str(error):
            raise
        raise UserError(
            f"{error}. A table needs the columns {', '.join(REQUIRED_ROLES)}; map other headers "
            "in the study, as in `columns: {Proband: subject}`"
        ) from None
