"""Find samples that were usable in an earlier manifest and are missing or unreadable."""

from pathlib import Path

import pandas as pd

from sportsbench.data.segments import get_file_path

UNREADABLE_REASONS = (
    "file not found|cannot be read|empty file|damaged|not a regular|not an? (?:image|video)"
)


def find_lost_samples(previous: pd.DataFrame, current: pd.DataFrame, root: Path) -> dict[str, str]:
    """Map each lost sample's id to the cause.

    A sample is not lost if its content is still usable under another id, or if only its row was
    removed from a label sheet.

    Args:
        previous: The earlier manifest.
        current: The manifest of the current data.
        root: The directory to which the ids are relative.

    Returns:
        The manifest `reason` of each lost sample, or `file not found` if it has no row.
    """
    is_unreadable = current.reason.str.match(UNREADABLE_REASONS)
    candidates = previous[
        (previous.status == "ok") & ~previous.sha256.isin(current.sha256[~is_unreadable])
    ]
    unreadable = current[is_unreadable & current.id.isin(candidates.id)]
    unlisted_ids = candidates.id[~candidates.id.isin(current.id)]
    missing_ids = [
        sample_id for sample_id in unlisted_ids if not (root / get_file_path(sample_id)).exists()
    ]
    reasons = dict(zip(unreadable.id, unreadable.reason, strict=True))
    return dict.fromkeys(missing_ids, "file not found") | reasons
