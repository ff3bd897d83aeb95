"""Convert decoded video frames to upright, progressive 8-bit sRGB."""

from fractions import Fraction

import av
import numpy as np
from av.filter import Graph

from sportsbench.config.mask import Mask
from sportsbench.data.filters import apply_mask
from sportsbench.data.media.colorimetry import ColorSpace
from sportsbench.data.media.orientation import Orientation


class FrameConverter:
    """Converts the frames of one video.

    Attributes:
        conversions: The names of the conversions that the frames so far have needed.
    """

    def __init__(self, pixel_aspect_ratio: float = 1) -> None:
        self.conversions: set[str] = set()
        self._pixel_aspect_ratio = pixel_aspect_ratio
        self._scaler = av.video.reformatter.VideoReformatter()
        self._full_size_scaler = av.video.reformatter.VideoReformatter()

    def get_display_shape(self, frame: av.VideoFrame) -> tuple[int, int]:
        """Return the height and width after the pixel aspect ratio and the display matrix."""
        width = round(frame.width * self._pixel_aspect_ratio)
        is_transposed = Orientation.from_frame(frame).transpose
        return (width, frame.height) if is_transposed else (frame.height, width)

    def convert(self, frame: av.VideoFrame, height: int, width: int, mask: Mask) -> np.ndarray:
        """Return `frame` as a `height` x `width` x 3 uint8 array, with `mask` filled."""
        orientation = Orientation.from_frame(frame)
        color_space = ColorSpace(frame.color_primaries, frame.color_trc)
        pixel_format = "rgb48le" if color_space.conversion else "rgb24"
        if orientation.is_mirrored:
            self.conversions.add("flip")
        frame = self._apply_filters(frame, orientation)
        if mask:
            # Masked at full size, since scaling would mix hidden pixels into their neighbours.
            pixels = self._full_size_scaler.reformat(frame, format=pixel_format).to_ndarray()
            frame = av.VideoFrame.from_ndarray(
                apply_mask(orientation.apply(pixels), mask), pixel_format
            )
            orientation = Orientation()
        size = (height, width) if orientation.transpose else (width, height)
        resized = self._scaler.reformat(frame, *size, format=pixel_format, interpolation="AREA")
        pixels = orientation.apply(resized.to_ndarray())
        if color_space.conversion:
            self.conversions.add(color_space.conversion)
            srgb = color_space.convert_to_srgb(pixels.astype(np.float32) / 65535)
            pixels = (srgb * 255).round().astype(np.uint8)
        return apply_mask(pixels, mask)  # again, because the steps above change the gray level

    def _apply_filters(self, frame: av.VideoFrame, orientation: Orientation) -> av.VideoFrame:
        filters = []
        if frame.interlaced_frame:
            # One field shows one instant, and needs no neighbouring frames after a seek.
            self.conversions.add("deinterlaced")
            filters.append(("field", "top"))
        if orientation.tilt_degrees:
            self.conversions.add("rotation")
            filters.append(("scale", f"{frame.width}:{frame.height}"))  # restores a field's height
            filters.append(("rotate", f"{orientation.tilt_degrees}*PI/180"))
        if not filters:
            return frame
        graph = Graph()
        graph.threads = 1
        source = graph.add_buffer(frame, time_base=frame.time_base or Fraction(1))
        nodes = [graph.add(name, arguments) for name, arguments in filters]
        graph.link_nodes(source, *nodes, graph.add("buffersink")).configure()
        graph.vpush(frame)
        return graph.vpull()
