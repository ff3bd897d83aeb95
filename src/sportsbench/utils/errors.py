"""Failures that the user can mend, shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

ERROR_PREFIX = "error: "
INTERRUPTED = "interrupted; the same command resumes"


class UserError(ValueError):
    """A message that names the cause and, where one is known, the remedy."""


def create_unknown_name_error(kind: str, name: str, valid: Iterable[str]) -> UserError:
    """Name an unknown thing and the nearest valid one."""
    by_folded = {candidate.casefold(): candidate for candidate in valid}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0)
    hint = f"; the nearest valid one is '{by_folded[nearest[0]]}'" if nearest else ""
    return UserError(f"unknown {kind} '{name}'{hint}")


def require_path(kind: str, path: Path) -> Path:
    """Return a path that exists, or name the nearest one that does."""
    if path.exists():
        return path
    parent = next(parent for parent in path.parents if parent.is_dir())
    mistyped, *rest = path.relative_to(parent).parts
    siblings = [sibling.name for sibling in parent.iterdir()]
    nearest = [parent / name for name in get_close_matches(mistyped, siblings, n=1, cutoff=0.4)]
    guesses = [*(folder.joinpath(*rest) for folder in nearest), *nearest, parent]
    raise create_unknown_name_error(
        kind, str(path), [str(next(guess for guess in guesses if guess.exists()))]
    )
