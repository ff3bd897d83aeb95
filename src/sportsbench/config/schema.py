"""Validation of user-written files, with messages that name the invalid key and value."""

import reprlib
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from sportsbench.utils.errors import UserError, create_unknown_name_error

MAX_REPORTED_ERRORS = 10
VALUE_FORMAT = reprlib.Repr(maxlevel=2, maxstring=100, maxother=100)


class Section(BaseModel):
    """A mapping in a YAML file. The error for an unknown key suggests the nearest valid key."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    @classmethod
    def expand(cls, shorthand: str) -> Any:
        """Expand a bare string to the mapping that it abbreviates."""
        return shorthand

    @model_validator(mode="before")
    @classmethod
    def _validate_keys(cls, values: Any) -> Any:
        values = cls.expand(values) if isinstance(values, str) else values
        if isinstance(values, dict):
            for key in values:
                if key not in cls.model_fields:
                    raise create_unknown_name_error("key", str(key), cls.model_fields)
        return values

    def merge_with(self, other: "Section") -> Self:
        """Copy this section, overriding the keys that `other` sets explicitly."""
        return self.model_copy(update={key: getattr(other, key) for key in other.model_fields_set})

    @classmethod
    def parse(cls, values: Any, origin: str) -> Self:
        """Validate `values`. A `UserError` has one line per error, prefixed with `origin`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            # An invalid list entry also causes a spurious `too_short` error for the list.
            causes = [e for e in error.errors() if e["type"] != "too_short"] or error.errors()
            lines = [_format_error(cause, origin) for cause in causes[:MAX_REPORTED_ERRORS]]
            if len(causes) > MAX_REPORTED_ERRORS:
                lines.append(f"and {len(causes) - MAX_REPORTED_ERRORS:,} more errors")
            raise UserError("\n".join(lines)) from None


def _format_error(error: Any, origin: str) -> str:
    location = ".".join(map(str, error["loc"]))
    message = str(error["ctx"]["error"]) if error["type"] == "value_error" else error["msg"]
    if error["type"] != "value_error" and not isinstance(error["input"], dict):
        message += f" (got {VALUE_FORMAT.repr(error['input'])})"
    return ": ".join(filter(None, (origin, location, message)))
