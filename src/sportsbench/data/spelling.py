"""Reject labels, groups and column names whose spelling is ambiguous."""

import re
import unicodedata
from difflib import get_close_matches
from pathlib import Path

from sportsbench.utils.errors import UserError

# These are too common as substrings of unrelated column names, such as `gender`.
WHOLE_WORD_COLUMNS = ("start", "end")


def require_exact_column_names(columns: list[str], names: tuple[str, ...], sheet: Path) -> None:
    """Raise if an optional column is absent but a similarly named one is present.

    Ignoring a misspelled `group` column would let its groups leak across splits.

    Args:
        columns: The table's normalized column names.
        names: The optional columns to check.
        sheet: The table's path, for the error message.
    """
    for name in names:
        if name in WHOLE_WORD_COLUMNS:
            similar = [column for column in columns if name in re.split(r"[\W_]", column)]
        else:
            similar = [column for column in columns if name in column]
        similar += get_close_matches(name, columns, cutoff=0.75)
        if similar and name not in columns:
            raise UserError(
                f"{sheet}: name the column '{similar[0]}' exactly '{name}' to use it, "
                "or give it a dissimilar name to ignore it"
            )


def require_consistent_spelling(kind: str, names: set[str]) -> None:
    """Raise if two `names` are equal after normalization, such as `Tennis` and `tennis`.

    Args:
        kind: A plural noun for the error message, such as `labels`.
        names: The distinct values to check.
    """
    first_spellings: dict[str, str] = {}
    for name in sorted(names):
        normalized = unicodedata.normalize("NFKC", name).casefold().strip(" .")
        first = first_spellings.setdefault(normalized, name)
        if first != name:
            raise UserError(
                f"the {kind} {first!r} and {name!r} differ only in case, spaces, a full stop or "
                "Unicode normalization; spell them identically, or rename one if they differ"
            )
