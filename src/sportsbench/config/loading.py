"""Read a study file, with the files that it extends and the overrides of one invocation."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import shorten
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from sportsbench.config.catalog import get_directory_name, has_source
from sportsbench.config.limits import (
    MAX_EXTENDS_FILES,
    require_bounded_events,
    require_bounded_values,
    require_file_size,
)
from sportsbench.config.sections import SOURCE_ORIGINS, HeartRate, Model, Source
from sportsbench.config.settings import Search
from sportsbench.utils.errors import UserError, create_unknown_name_error, require_path

Values = dict[str, Any]
NULLS = (None, "null", "~")
# Functions that expand a bare string to a mapping, by the key that holds the string.
SHORTHANDS = {"data": Source.expand, "heart_rate": HeartRate.expand, "search": Search.expand}


def read_study(path: Path, children: tuple[Path, ...] = ()) -> Values:
    """Read a study file's keys, merged over those of the file that it `extends`, unvalidated.

    Args:
        path: The study file.
        children: The resolved paths of the files that extend `path`, to detect cycles.
    """
    if path.resolve() in children:
        chain = " -> ".join(file.name for file in (*children, path))
        raise UserError(f"{path} extends itself: {chain}")
    if len(children) >= MAX_EXTENDS_FILES:
        raise UserError(
            f"{children[0]}: its `extends` chain exceeds the limit of {MAX_EXTENDS_FILES} files"
        )
    values = parse_yaml(require_path("study", path), str(path))
    return resolve_extends(require_mapping(values, path), path, children)


def require_mapping(values: Any, path: Path) -> Values:
    """Return `values`, the content of the study file `path`, or raise if it is no mapping."""
    if not isinstance(values, dict):
        raise UserError(f"{path} must hold `key: value` lines, such as `data:` and `models:`")
    return values


def resolve_extends(values: Values, path: Path, children: tuple[Path, ...] = ()) -> Values:
    """Merge the keys `values` of the file `path` over those of the file that it extends, if any."""
    values = dict(values)
    if (parent := values.pop("extends", None)) is None:
        return values
    if not isinstance(parent, str) or not parent:
        raise UserError(f"{path}: `extends` must name one study file; got {parent!r}")
    name = parent if parent.lower().endswith((".yaml", ".yml")) else f"{parent}.yaml"
    inherited = read_study(path.parent / Path(name).expanduser(), (*children, path.resolve()))
    merged = merge_values(inherited, values)
    require_bounded_values(merged, f"{path}, with the files that it extends,")
    return merged


def parse_yaml(source: Path | str, origin: str) -> Any:
    """Parse YAML with every scalar as text, to be typed by its key, so a class `01` stays `01`."""
    text = _read_file(source) if isinstance(source, Path) else source
    require_file_size(len(text), origin)
    try:
        require_bounded_events(YAML(typ="base").parse(text), origin)
        values = YAML(typ="base").load(text)
    except UserError:
        raise
    except (YAMLError, ValueError) as error:
        raise UserError(f"{origin} is not valid YAML: {_describe_yaml_error(error)}") from None
    require_bounded_values(values, origin)
    return values


def _read_file(path: Path) -> bytes:
    if not path.is_file():
        raise UserError(f"{path} is not a file")
    require_file_size(path.stat().st_size, str(path))
    return path.read_bytes()


def _describe_yaml_error(error: Exception) -> str:
    """Describe `error` in one line."""
    if isinstance(error, ReaderError) and error.encoding != "unicode":
        return f"byte {error.position:,} is not {error.encoding} text; save the file as UTF-8"
    if not (isinstance(error, MarkedYAMLError) and error.problem_mark):
        return shorten(str(error), 200)
    position = f"line {error.problem_mark.line + 1}, column {error.problem_mark.column + 1}"
    context = error.context or ""
    if context and error.context_mark:
        context += f" at line {error.context_mark.line + 1}"
    return shorten(f"{position}: {error.problem}" + (context and f" ({context})"), 300)


def merge_values(base: Any, override: Any, key: str = "") -> Any:
    """Apply `override` to `base`, without modifying either.

    Mappings merge, and `null` removes a key. A list replaces a list, but a mapping changes the
    entries of `models` or `tables` by name. A bare string merges as the mapping that it
    abbreviates. A new origin under `data`, and a dimension under `space`, replace the old one.

    Args:
        base: The inherited value, or None if there is none.
        override: The value to apply.
        key: The key that holds both values, or "" at the top level.
    """
    if key in ("heart_rate", "search") and isinstance(base, dict) and isinstance(override, str):
        override = SHORTHANDS[key](override)
    if not isinstance(override, dict):
        return override
    if key in ("models", "tables"):
        return _merge_named_entries(base or [], override, key)
    if isinstance(base, str) and key in SHORTHANDS:
        base = SHORTHANDS[key](base)
    if not isinstance(base, dict) or (key == "data" and override.keys() & SOURCE_ORIGINS):
        base = {}
    merged = dict(base)
    for name, value in override.items():
        if value in NULLS:
            merged.pop(name, None)
        else:
            merged[name] = merge_values(None if key == "space" else base.get(name), value, name)
    return merged


def _merge_named_entries(entries: Any, overrides: Values, key: str) -> list[Any]:
    """Apply `overrides` to the list `entries` by name. Other entries keep their form."""
    if not isinstance(entries, list) or not all(isinstance(e, str | dict) for e in entries):
        raise UserError(f"`{key}` must be a list of names or mappings; got {entries!r}")
    names = [_get_entry_name(entry) for entry in entries]
    merged = list(entries)
    for name, override in _join_dotted_names(overrides, names):
        if name not in names:
            raise create_unknown_name_error(f"name under `{key}`", name, names)
        index = names.index(name)
        entry = merged[index]
        if entry not in NULLS:
            merged[index] = merge_values(
                Model.expand(entry) if isinstance(entry, str) else entry, override
            )
    return [entry for entry in merged if entry not in NULLS]


def _get_entry_name(entry: str | Values) -> str:
    name = entry if isinstance(entry, str) else str(entry.get("name"))
    return get_directory_name(name) if has_source(name) else name


def _join_dotted_names(overrides: Values, names: list[str]) -> Iterator[tuple[str, Any]]:
    """Yield (name, override) pairs, rejoining a name such as `resnet18.a1_in1k` that was split."""
    for name, override in overrides.items():
        has_longer_name = any(other.startswith(f"{name}.") for other in names)
        if not (has_longer_name and isinstance(override, dict)):
            yield name, override
            continue
        for part, value in override.items():
            joined_name = f"{name}.{part}"
            is_name_prefix = any(f"{other}.".startswith(f"{joined_name}.") for other in names)
            if is_name_prefix or name not in names:
                yield from _join_dotted_names({joined_name: value}, names)
            else:
                yield name, {part: value}


def parse_assignment(assignment: str) -> Values:
    """Parse `training.epochs=2` into nested mappings.

    The value is YAML. The brackets of a list of `seeds` or `models` are optional.
    """
    path, separator, text = (part.strip() for part in assignment.partition("="))
    keys = path.split(".")
    if not (separator and all(keys)):
        raise UserError(f"an override has the form key=value; got {assignment!r}")
    is_list = keys[-1] in ("seeds", "models") and "options" not in keys
    if is_list and text not in NULLS and not text.startswith(("[", "{")):
        text = f"[{text}]"
    return nest_value(path, parse_yaml(text, f"the value of {path}"))


def nest_value(path: str, value: Any) -> Values:
    """Put `value` at the dotted `path` of nested mappings."""
    keys: list[str] = []
    for key in path.split("."):
        if keys[-2:] == ["space", "options"]:  # a search dimension, named `options.NAME`
            keys[-1] = f"options.{key}"
        else:
            keys.append(key)
    for key in reversed(keys):
        value = {key: value}
    require_bounded_values(value, f"the override of {keys[0]}")
    return value
