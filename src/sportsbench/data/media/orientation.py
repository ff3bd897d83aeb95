"""The rotations and flips that a video frame's display matrix describes."""

import math
from dataclasses import dataclass
from typing import Self

import av
import numpy as np


@dataclass(frozen=True)
class Orientation:
    """A display matrix as steps, in the order of the attributes.

    Attributes:
        tilt_degrees: The clockwise rotation that remains after the nearest quarter turn.
        transpose: Whether rows and columns are exchanged.
        row_step: -1 to flip vertically, or 1.
        column_step: -1 to flip horizontally, or 1.
    """

    tilt_degrees: int = 0
    transpose: bool = False
    row_step: int = 1
    column_step: int = 1

    @classmethod
    def from_frame(cls, frame: av.VideoFrame) -> Self:
        """Decompose the display matrix of `frame`, whose scale is in the pixel aspect ratio."""
        side_data = frame.side_data.get("DISPLAYMATRIX")
        if side_data is None:
            return cls()
        # The matrix maps the row vector (x, y) of a stored pixel to its displayed position.
        matrix = np.frombuffer(bytes(side_data), np.int32).reshape(3, 3)[:2, :2].astype(float)
        transpose = bool(abs(matrix[0, 1]) > abs(matrix[0, 0]))
        x_sign, y_sign = (
            -1 if value < 0 else 1 for value in (matrix[::-1] if transpose else matrix).diagonal()
        )
        if transpose:
            tilt = math.atan2(matrix[0, 0] * x_sign, matrix[0, 1] * y_sign)
        else:
            tilt = math.atan2(matrix[0, 1] * y_sign, matrix[0, 0] * x_sign)
        return cls(round(math.degrees(tilt)), transpose, y_sign, x_sign)

    @property
    def is_mirrored(self) -> bool:
        """Whether the steps include a reflection."""
        return self.transpose == (self.row_step == self.column_step)

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """Return a transposed and flipped view of a height x width x 3 array."""
        transposed = pixels.swapaxes(0, 1) if self.transpose else pixels
        return transposed[:: self.row_step, :: self.column_step]
