"""Refuse to skip a column that looks like a group, a split or a time."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from sportsbench.data.layouts.layout import create_ambiguity_error
from sportsbench.data.layouts.sheet_columns import (
    SAMPLE_SIZE,
    SPLIT_HEADERS,
    Columns,
    are_numbers,
    format_setting,
    match_headers,
)
from sportsbench.data.layouts.split_names import parse_split_name, split_words
from sportsbench.data.segments import is_video_dataset

GROUP_WORDS = {
    *("player", "athlete", "subject", "person", "participant", "performer", "actor", "user"),
    *("match", "game", "session", "recording", "video", "clip", "rally", "sequence", "trial"),
    *("batter", "batsman", "bowler", "swimmer", "runner", "youtube", "patient"),
    *("spieler", "joueur", "jugador", "jogador", "sujet", "sujeto", "gruppe", "grupo"),
    *("subj", "volunteer", "signer", "skater", "gymnast", "golfer", "boxer", "fencer", "lifter"),
    *("proband", "teilnehmer", "giocatore", "atleta", "partido", "participante"),
}
IDENTIFIER_WORDS = {
    *("id", "uid", "uuid", "name", "no", "nr", "num", "number", "code", "index"),
    *("source", "original", "file", "url", "link"),
}
# Such a column describes a sample, whatever its values resemble: `S10`, `test` or `21:15`.
DESCRIPTIVE_WORDS = {
    *("note", "notes", "comment", "comments", "remark", "remarks", "description", "scene"),
    *("photographer", "author", "annotator", "camera", "device", "season", "score", "aspect"),
    *("duration", "length", "date", "day", "reaction", "lap", "pace"),
}
GROUP_VALUE = re.compile(f"(?i)(?:group|subj|vid|[psg]|{'|'.join(GROUP_WORDS)})[ _-]?\\d+")
TIME_WORDS = {
    *("start", "end", "begin", "stop", "onset", "offset", "from", "to", "in", "out"),
    *("time", "timestamp", "timecode", "starttime", "endtime", "tstart", "tend"),
    *("t", "first", "last", "inicio", "fin", "fim", "debut", "beginn", "anfang", "von", "bis"),
}
END_WORDS = {"end", "stop", "offset", "to", "out", "endtime", "tend", "ende", "fin", "last"}
MAX_SPLIT_VALUES = 6
TIME_VALUE = re.compile(r"\d+(?::\d\d){1,3}(?:[.,]\d+)?")


def require_no_overlooked_role(
    unused: Columns, missing_roles: Sequence[str], files: Sequence[str], sheet: Path
) -> None:
    """Raise if an `unused` column looks like one of `missing_roles`, which could leak or mislabel.

    Args:
        unused: The cells of the columns that have no role.
        missing_roles: Those of `group`, `split` and `start` that apply and that no column has.
        files: Each row's file.
        sheet: The sheet's path, for the error message.
    """
    tests = {"group": _looks_like_group, "split": _looks_like_split, "start": _looks_like_time}
    for role in missing_roles:
        for name, cells in unused.items():
            if tests[role](name, cells, files):
                meaning = f"the {role}"
                if role == "start":
                    role = "end" if END_WORDS.intersection(split_words(name)) else role
                    meaning = f"the {role} of a segment (which needs a start and an end in seconds)"
                raise create_ambiguity_error(
                    sheet,
                    f"a column is {meaning}: name {name!r} exactly {role!r}, "
                    f"or set {format_setting(name, role)}",
                    f"it is irrelevant: set {format_setting(name, 'ignore')}",
                )


def has_role_column(columns: Columns, files: Sequence[str]) -> bool:
    """Return whether any of `columns` is, or looks like, a group, a split or a video's time."""
    tests = [_looks_like_group, _looks_like_split]
    tests += [_looks_like_time] if is_video_dataset(files) else []
    return any(test(name, cells, files) for name, cells in columns.items() for test in tests)


def _is_descriptive(name: str) -> bool:
    return not DESCRIPTIVE_WORDS.isdisjoint(split_words(name))


def _looks_like_split(name: str, cells: Sequence[str], files: Sequence[str]) -> bool:
    values = set(cells)
    if "split" in name or get_close_matches("split", [name], cutoff=0.75):
        return True
    has_header = match_headers([name], [SPLIT_HEADERS]) or parse_split_name(name.removeprefix("is"))
    if has_header or len(values) > MAX_SPLIT_VALUES or _is_descriptive(name):
        return bool(has_header) and len(values) > 1
    # `test` beside blanks or one other word is a split, but `valid` beside `invalid` is not.
    splits = [parse_split_name(value) for value in values - {""}]
    held_out = set(splits) - {"", "train"} - ({"val"} if "" in splits else set())
    return len(values) > 1 and bool(held_out) and splits.count("") <= 1


def _looks_like_group(name: str, cells: Sequence[str], files: Sequence[str]) -> bool:
    if "group" in name or get_close_matches("group", [name], cutoff=0.75):
        return True
    words = {re.sub("(?:id|s)$", "", word) for word in set(split_words(name)) - IDENTIFIER_WORDS}
    values = set(cells) - {""}
    has_header = name == "pid" or (bool(words) and words <= GROUP_WORDS)
    has_values = not _is_descriptive(name) and all(map(GROUP_VALUE.fullmatch, values))
    if len(values) < 2 or not (has_header or has_values):
        return False
    return len({pair for pair in zip(cells, files, strict=True) if pair[0]}) > len(values)


def _looks_like_time(name: str, cells: Sequence[str], files: Sequence[str]) -> bool:
    words = set(split_words(name))
    sample = [cell for cell in cells[:SAMPLE_SIZE] if cell]
    has_clock_times = bool(sample) and all(map(TIME_VALUE.fullmatch, sample))
    if words & {"start", "end"} or get_close_matches(name, ["start", "end"], cutoff=0.75):
        return True
    if _is_descriptive(name) or not (has_clock_times or are_numbers(cells)):
        return False
    varies_within_file = len(set(zip(cells, files, strict=True))) > 1.5 * len(set(files))
    return has_clock_times or bool(words & TIME_WORDS) or varies_within_file
