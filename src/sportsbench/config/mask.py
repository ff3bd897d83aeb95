"""The setting `mask`: rectangles of every image or frame that are hidden from the model."""

from collections.abc import Iterable
from typing import Any

from sportsbench.utils.errors import UserError

Rectangle = tuple[float, float, float, float]
Mask = tuple[Rectangle, ...] | None


def parse_mask(value: Any) -> Mask:
    """Validate one rectangle or a list of them.

    Returns:
        The distinct rectangles in sorted order, so that equal masks share a cache key, or None.
    """
    if value is None or value in ([], ()):
        return None
    is_list = isinstance(value, list | tuple) and isinstance(value[0], list | tuple)
    rectangles = tuple(sorted(set(map(_parse_rectangle, value if is_list else [value]))))
    if (0, 0, 1, 1) in rectangles:
        raise UserError("the rectangle [0, 0, 1, 1] hides the whole image")
    return rectangles


def merge_masks(masks: Iterable[Mask]) -> Mask:
    """Return the mask that hides all that any of `masks` hides."""
    return parse_mask([rectangle for mask in masks for rectangle in mask or ()])


def _parse_rectangle(value: Any) -> Rectangle:
    try:  # a study file gives every number as text
        left, top, right, bottom = map(float, value if isinstance(value, list | tuple) else ())
    except (TypeError, ValueError):
        raise UserError(
            "a rectangle is four numbers, [left, top, right, bottom], "
            f"such as [0.8, 0, 1, 0.1]; got {value!r}"
        ) from None
    rectangle = (left, top, right, bottom)
    text = ", ".join(f"{coordinate:g}" for coordinate in rectangle)
    if not all(0 <= coordinate <= 1 for coordinate in rectangle):
        raise UserError(
            "coordinates are fractions from 0 to 1, not pixels or percentages: divide left and "
            f"right by the image's width, and top and bottom by its height; got [{text}]"
        )
    if left >= right or top >= bottom:
        raise UserError(
            "a rectangle is [left, top, right, bottom], with left < right and top < bottom, "
            f"not a position and a size; got [{text}]"
        )
    return rectangle
