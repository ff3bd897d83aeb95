"""Limits on study files and overrides, which bound the time and memory of reading them."""

from collections.abc import Iterable
from typing import Any

from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent, Event, NodeEvent

from sportsbench.utils.errors import UserError

MAX_FILE_BYTES = 250_000
MAX_VALUE_COUNT = 10_000
MAX_DEPTH = 32
MAX_EXTENDS_FILES = 16


def require_file_size(size: int, origin: str) -> None:
    """Raise if `size`, in bytes, exceeds the limit."""
    if size > MAX_FILE_BYTES:
        raise UserError(f"{origin} has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}")


def require_bounded_events(events: Iterable[Event], origin: str) -> None:
    """Raise at the first YAML event beyond a limit. Unlike the loader, this does not recurse."""
    depth = value_count = 0
    for event in events:
        depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
        value_count += isinstance(event, NodeEvent)
        _require_within_limits(origin, depth, value_count)


def require_bounded_values(values: Any, origin: str) -> None:
    """Raise if `values` exceeds a limit, with a value counted once for each alias of it."""
    stack = [(values, 0)]
    value_count = 1
    character_count = 0
    while stack:
        value, depth = stack.pop()
        if isinstance(value, dict | list | tuple):
            children = [*value, *value.values()] if isinstance(value, dict) else value
            depth += 1
            value_count += len(children)
            stack += [(child, depth) for child in children]
        elif isinstance(value, str):
            character_count += len(value)
        _require_within_limits(origin, depth, value_count, character_count)


def _require_within_limits(
    origin: str, depth: int, value_count: int, character_count: int = 0
) -> None:
    if depth > MAX_DEPTH:
        raise UserError(f"{origin} is nested deeper than the limit of {MAX_DEPTH} levels")
    if value_count > MAX_VALUE_COUNT:
        raise UserError(
            f"{origin} exceeds the limit of {MAX_VALUE_COUNT:,} keys and values, "
            "counted with aliases expanded"
        )
    if character_count > MAX_FILE_BYTES:
        raise UserError(
            f"{origin} exceeds the limit of {MAX_FILE_BYTES:,} characters, "
            "counted with aliases expanded"
        )
