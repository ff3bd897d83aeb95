"""The study file that `sportsbench run` shares with its user.

The command owns the keys that it wrote, for as long as they keep its values. Every other key is the
user's: an option still overrides it for one invocation, but never rewrites it.
"""

import re
from collections.abc import Iterator
from copy import deepcopy
from itertools import product
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from sportsbench.config.defaults import get_default_models
from sportsbench.config.loading import Values, merge_values, parse_yaml, require_mapping
from sportsbench.config.sections import Model
from sportsbench.utils.errors import UserError
from sportsbench.utils.files import atomic_write, read_optional_json, write_json

HEADER = "# Written by `sportsbench run`, which keeps your edits. See docs/study.md for the keys.\n"
# Releases up to 0.3.0 owned all of a file that began with this line.
LEGACY_HEADER = (
    "# Written by `sportsbench run`, which may write it again unless this line is removed.\n"
)
LEGACY_KEYS = {"data", "heart_rate", "models", "seeds", "epochs", "image_size", "frames", "freeze"}

KeyPath = tuple[str, ...]


class StudyFile:
    """The file `studies/<name>.yaml` of `project`, before and after one command.

    Attributes:
        path: The file.
        stored: Its keys now, as text.
        default_models: The models for a command that names none, as first chosen.
    """

    def __init__(self, project: Path, name: str) -> None:
        self.path = project / "studies" / f"{name}.yaml"
        self._state_path = project / ".generated" / "studies" / f"{name}.json"
        stored = parse_yaml(self.path, str(self.path)) if self.path.exists() else None
        self.stored = require_mapping(stored or {}, self.path)
        try:
            self._text = self.path.read_text(encoding="utf-8-sig") if self.path.exists() else ""
        except UnicodeDecodeError:
            raise UserError(f"{self.path} is not UTF-8 text; save it as UTF-8") from None
        state = read_optional_json(self._state_path) if self._text else {}
        self.default_models: list[Any] | None = state.get("default_models")
        written = {tuple(path): value for path, value in state.get("written", ())}
        if not state and self._text.startswith(LEGACY_HEADER):
            written = {
                p: value
                for p, value in _flatten(self.stored)
                if p[0] in LEGACY_KEYS or p[-1] in LEGACY_KEYS
            }
            if _are_default_models(self.stored.get("models", [])):
                self.default_models = self.stored["models"]
        self._edits = {p: value for p, value in _flatten(self.stored) if written.get(p) != value}
        self._written: dict[KeyPath, Any] = {}

    def apply_options(self, overrides: list[Values], initial: Values) -> Values:
        """The study that the command runs.

        Args:
            overrides: The command's options, in order.
            initial: Keys for a new file, which are the user's from then on.
        """
        if not self._text:
            self._edits = dict(_flatten(convert_to_text(initial)))
        values = _nest(self._edits)
        if self.default_models and "models" not in values and any("data" in o for o in overrides):
            values["models"] = convert_to_text(self.default_models)
        for override in map(convert_to_text, overrides):
            if isinstance(override.get("models"), list):
                override["models"] = _keep_edited_models(override["models"], self._edits)
            is_partial = "extends" in values | override
            values = (
                _merge_overrides(values, override) if is_partial else merge_values(values, override)
            )
        self._written = {
            path: value
            for path, value in _flatten(values)
            if not any(path[: len(edit)] == edit[: len(path)] for edit in self._edits)
        }
        return values

    def save(self) -> None:
        """Store the options of `apply_options`, keeping the user's keys and comments."""
        expected = self._edits | self._written
        stored = dict(_flatten(self.stored))
        if expected != stored:
            yaml = YAML()
            text = self._text.replace(LEGACY_HEADER, HEADER)
            document = yaml.load(text) or {}
            for path in stored.keys() - expected.keys():
                _delete_key(document, path)
            for path, value in expected.items():
                if stored.get(path) != value:
                    _get_parent(document, path)[path[-1]] = _convert_from_text(value)
            with (
                atomic_write(self.path) as temporary,
                temporary.open("w", encoding="utf-8") as file,
            ):
                file.write("" if text else HEADER)
                yaml.dump(document, file)
        written = [[list(path), value] for path, value in self._written.items()]
        state = {"default_models": self.default_models, "written": written}
        if state != read_optional_json(self._state_path):
            write_json(self._state_path, state)


def convert_to_text(value: Any) -> Any:
    """Turn every scalar into the text that reading it from a study file gives."""
    if isinstance(value, dict):
        return {str(key): convert_to_text(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(convert_to_text, value))
    return (
        "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    )


def _convert_from_text(value: Any) -> Any:
    """Undo `convert_to_text` where YAML would otherwise put the value in quotes."""
    if isinstance(value, dict):
        return {key: _convert_from_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_convert_from_text, value))
    if re.fullmatch(r"0|-?[1-9]\d*", value):
        return int(value)
    return {"true": True, "false": False}.get(value, value)


def _are_default_models(models: list[Any]) -> bool:
    names = [model.get("name") for model in models if isinstance(model, dict)]
    choices = (get_default_models(clips, gpu) for clips, gpu in product((False, True), repeat=2))
    return names in ([model["name"] for model in choice] for choice in choices)


def _keep_edited_models(names: list[Any], edits: dict[KeyPath, Any]) -> list[Any]:
    """The user's own entry for each model that the command only names."""
    entries = (Model.expand(m) if isinstance(m, str) else m for m in edits.get(("models",), ()))
    by_name = {entry.get("name"): entry for entry in entries}
    return [by_name.get(name, name) if isinstance(name, str) else name for name in names]


def _merge_overrides(base: Any, override: Any) -> Any:
    """Combine two overrides of a parent study, whose own keys are not at hand."""
    if isinstance(base, list) and isinstance(override, dict):
        return merge_values(base, override, "models")
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    return base | {key: _merge_overrides(base.get(key), value) for key, value in override.items()}


def _flatten(values: Values, prefix: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flatten(value, (*prefix, key))
        else:
            yield (*prefix, key), value


def _nest(leaves: dict[KeyPath, Any]) -> Values:
    values: Values = {}
    for path, value in leaves.items():
        _get_parent(values, path)[path[-1]] = deepcopy(value)
    return values


def _get_parent(values: Values, path: KeyPath) -> Values:
    for key in path[:-1]:
        values = values.setdefault(key, {})
    return values


def _delete_key(values: Values, path: KeyPath) -> None:
    """Delete a key, and the mappings that this empties."""
    if len(path) > 1:
        _delete_key(values[path[0]], path[1:])
    if len(path) == 1 or not values[path[0]]:
        del values[path[0]]
