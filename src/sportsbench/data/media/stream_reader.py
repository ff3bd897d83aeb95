"""Seek to and decode single frames of a container's main video stream."""

from collections.abc import Callable, Iterator

import av
import numpy as np

from sportsbench.data.media.errors import MAX_PIXELS, TOO_LARGE_REASON, DecodeError
from sportsbench.data.media.timeline import MATROSKA_FORMAT, Timeline, read_main_stream

TIME_TOLERANCE = 1e-3  # seconds; the resolution of Matroska's timestamps

ContainerOpener = Callable[[], av.container.InputContainer]


def find_frame_indices(frame_times: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return the index of the frame displayed at each of `times`, or -1 before the first."""
    return np.searchsorted(frame_times, times + TIME_TOLERANCE) - 1


class StreamReader:
    """Reads frames by index.

    Attributes:
        format_name: FFmpeg's name of the container format.
        stream: The main video stream.
        times: The presentation time of each frame, in seconds.
        duration: The time at which the last frame ends.
        conversions: Those of `stream`, `timestamps` and `keyframe` that the container needs.
    """

    def __init__(self, open_container: ContainerOpener) -> None:
        self._open_container = open_container
        self._container = container = open_container()
        self.format_name = container.format.name
        self.stream, packets = read_main_stream(container)
        if self.stream.cctx.width * self.stream.cctx.height > MAX_PIXELS:
            raise DecodeError(TOO_LARGE_REASON)
        self._time_base = float(self.stream.time_base or 1)
        self._timeline = timeline = Timeline(packets, self._time_base, self.format_name)
        self.times: np.ndarray = (timeline.timestamps - timeline.origin) * self._time_base
        self.duration = float(self.times[-1] + np.median(np.diff(self.times)))
        is_needed = {
            "stream": self.stream.index != container.streams.video[0].index,
            "timestamps": timeline.has_jumps,
            "keyframe": timeline.has_undecodable_start,
        }
        self.conversions = {name for name in is_needed if is_needed[name]}
        # Concatenated Matroska files support seeking neither by time nor by byte.
        self._must_reopen = self.format_name == MATROSKA_FORMAT and timeline.has_jumps
        if self.format_name == "mpeg" or self._must_reopen:
            # A program stream timestamps only some frames, so a seek would lose the frame index.
            self._seek_indices = np.array([0])
        else:
            self._seek_indices = np.union1d([0], timeline.keyframe_indices)
        self._decoder: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self._current: tuple[int, av.VideoFrame] | None = None

    def read_frame(self, index: int) -> av.VideoFrame:
        """Return the frame at `index`, seeking only backward or to skip to a later keyframe."""
        seek_index = self._seek_indices[np.searchsorted(self._seek_indices, index, "right") - 1]
        if not (self._current and seek_index - 1 <= self._current[0] <= index):
            self._seek_frame(seek_index, index)
        while self._current and self._current[0] < index:
            self._current = next(self._decoder, None)
        if not self._current:
            raise DecodeError(f"damaged video: no frame decodes at {self.times[index]:.2f} s")
        return self._current[1]

    def _seek_frame(self, seek_index: int, target_index: int) -> None:
        """Seek to `seek_index`, retrying earlier if the decoder resumes after `target_index`.

        Seeks overshoot in containers that have no index.
        """
        for margin_seconds in (0, 1, 10, self.duration + 10):
            self._seek_time(self.times[seek_index] - margin_seconds)
            self._decoder = self._decode_with_indices()
            self._current = next(self._decoder, None)
            if self._current and self._current[0] <= target_index:
                return

    def _seek_time(self, seconds: float) -> None:
        if self._must_reopen:
            stream_index = self.stream.index
            self._container.close()
            self._container = self._open_container()
            self.stream = next(s for s in self._container.streams.video if s.index == stream_index)
        elif self._timeline.has_jumps:  # the file's own timestamps are ambiguous
            index = int(find_frame_indices(self.times, np.array(seconds)))
            position = max(0, int(self._timeline.positions[index])) if index > 0 else 0
            self._container.seek(position, unsupported_byte_offset=True)
        else:
            timestamp = self._timeline.origin + round(seconds / self._time_base)
            self._container.seek(max(0, timestamp), stream=self.stream)

    def _decode_with_indices(self) -> Iterator[tuple[int, av.VideoFrame]]:
        # AVI timestamps H.264 and HEVC frames in decoding order, so these are counted instead.
        is_avi = self.format_name == "avi"
        ignore_timestamps = is_avi and self.stream.cctx.name in ("h264", "hevc")
        index = None
        for packet in self._timeline.repair_packets(self._container.demux(self.stream)):
            for frame in self.stream.decode(packet):
                if index is not None and (ignore_timestamps or frame.pts is None):
                    index += 1
                else:
                    time = ((frame.pts or 0) - self._timeline.origin) * self._time_base
                    index = int(find_frame_indices(self.times, np.array(time)))
                yield index, frame
