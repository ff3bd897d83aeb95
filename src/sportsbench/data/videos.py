"""The video decoder. Frames are located by timestamp, and only one is in memory at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import av
import numpy as np

from sportsbench.config.mask import Mask
from sportsbench.data.images import decode_image
from sportsbench.data.layouts.frames import list_frame_files
from sportsbench.data.media.concatenation import require_single_part
from sportsbench.data.media.errors import DecodeError, create_format_error
from sportsbench.data.media.frame_conversion import FrameConverter
from sportsbench.data.media.stream_reader import TIME_TOLERANCE, StreamReader, find_frame_indices

# An allowlist, because FFmpeg's playlist formats would open other files and URLs.
CONTAINER_OPTIONS = {"format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg"}
DEFAULT_FRAME_RATE = 25


class Video(ABC):
    """Random access to frames.

    Attributes:
        times: The presentation time of each frame, in seconds. The first is 0, unless the video
            begins with frames that cannot be decoded.
        duration: The time at which the last frame ends.
        codec: The name of the codec.
    """

    def __init__(
        self, times: np.ndarray, duration: float, codec: str, pixel_aspect_ratio: float = 1
    ) -> None:
        self.times = times
        self.duration = duration
        self.codec = codec
        self._converter = FrameConverter(pixel_aspect_ratio)
        self._source_conversions: set[str] = set()

    @property
    def conversions(self) -> tuple[str, ...]:
        """The sorted names of the conversions that the frames converted so far have needed."""
        return tuple(sorted(self._source_conversions | self._converter.conversions))

    def get_frame_range(self, start: float, end: float) -> range:
        """Return the indices of the frames displayed from `start` to `end` seconds."""
        if start > self.duration - TIME_TOLERANCE:
            raise DecodeError(f"starts after the video ends: it lasts {self.duration:.2f} s")
        if self.times[0] > 0 and end < self.times[0] + TIME_TOLERANCE:
            raise DecodeError(f"ends before the first keyframe: that is at {self.times[0]:.2f} s")
        first = int(self.get_frame_indices(np.array(max(start, self.times[0]))))
        return range(first, max(first + 1, int(np.searchsorted(self.times, end - TIME_TOLERANCE))))

    def get_frame_indices(self, times: np.ndarray) -> np.ndarray:
        """Return the index of the frame displayed at each of `times`, in seconds."""
        return find_frame_indices(self.times, times)

    @abstractmethod
    def iterate_frames(self, indices: Sequence[int]) -> Iterator[av.VideoFrame]:
        """Yield the frames at `indices`."""

    def get_display_shape(self, frame: av.VideoFrame) -> tuple[int, int]:
        """Return the height and width after the pixel aspect ratio and the display matrix."""
        return self._converter.get_display_shape(frame)

    def convert_frame(
        self, frame: av.VideoFrame, height: int, width: int, mask: Mask = None
    ) -> np.ndarray:
        """Return the frame in upright sRGB, masked and resized to `height` x `width` x 3 uint8."""
        return self._converter.convert(frame, height, width, mask)


class ContainerVideo(Video):
    """The main video stream of a file."""

    def __init__(self, reader: StreamReader) -> None:
        self._reader = reader
        stream = reader.stream
        pixel_aspect_ratio = float(stream.sample_aspect_ratio or 1)
        super().__init__(reader.times, reader.duration, stream.cctx.name, pixel_aspect_ratio)
        self._source_conversions.update(reader.conversions)

    def iterate_frames(self, indices: Sequence[int]) -> Iterator[av.VideoFrame]:
        """Yield the frames at `indices`."""
        return map(self._reader.read_frame, indices)


class ArrayVideo(Video):
    """A frames x height x width x 3 uint8 array, at `frame_rate` or else `DEFAULT_FRAME_RATE`."""

    def __init__(self, frames: np.ndarray, frame_rate: float | None) -> None:
        period = 1 / (frame_rate or DEFAULT_FRAME_RATE)
        super().__init__(np.arange(len(frames)) * period, len(frames) * period, "rawvideo")
        self._array = frames

    def iterate_frames(self, indices: Sequence[int]) -> Iterator[av.VideoFrame]:
        """Yield the frames at `indices`."""
        return (av.VideoFrame.from_ndarray(self._array[index], format="rgb24") for index in indices)


class DirectoryVideo(Video):
    """The visible images of a directory in natural order, at `DEFAULT_FRAME_RATE`."""

    def __init__(self, directory: Path, mask: Mask) -> None:
        self._paths = list_frame_files(directory)
        self._mask = mask
        if not self._paths:
            raise DecodeError("not a video: a directory without images")
        period = 1 / DEFAULT_FRAME_RATE
        super().__init__(np.arange(len(self._paths)) * period, len(self._paths) * period, "images")

    def iterate_frames(self, indices: Sequence[int]) -> Iterator[av.VideoFrame]:
        """Yield the frames at `indices`."""
        for index in indices:
            try:
                image = decode_image(self._paths[index], mask=self._mask)
            except DecodeError as error:
                raise DecodeError(f"{error} (frame {self._paths[index].name})") from None
            self._source_conversions.update(image.info["conversions"])
            yield av.VideoFrame.from_ndarray(np.asarray(image), format="rgb24")


@contextmanager
def open_video(path: Path, mask: Mask = None) -> Iterator[Video]:
    """Open a video, and convert FFmpeg's errors inside the block to `DecodeError`.

    Args:
        path: A video file, or a directory of frame images.
        mask: Passed to `decode_image` for frame images. `Video.convert_frame` fills a mask.
    """
    if path.is_dir():
        yield DirectoryVideo(path, mask)
        return
    with ExitStack() as stack:
        try:
            reader = StreamReader(lambda: stack.enter_context(_open_container(path)))
            require_single_part(path, reader.format_name)
            yield ContainerVideo(reader)
        except av.FFmpegError as error:
            raise DecodeError(f"damaged video: {error.strerror}") from None


def _open_container(path: Path) -> av.container.InputContainer:
    try:
        return av.open(str(path.resolve()), options=CONTAINER_OPTIONS)
    except (av.FFmpegError, ValueError):
        raise create_format_error(path, "not a video") from None
