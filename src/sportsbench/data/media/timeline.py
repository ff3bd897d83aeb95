"""Index a container's frames from its packets; a header's count and duration may be wrong."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import av
import numpy as np
from av.stream import Disposition

from sportsbench.data.media.errors import DecodeError

# These formats can be concatenated or cut as bytes, which makes their timestamps jump.
MPEG_FORMATS = ("mpegts", "mpeg")
MATROSKA_FORMAT = "matroska,webm"
MAX_GAP_SECONDS = 10
MAX_STEP_FRAMES = 16  # the reordering limit of H.264; a smaller step is no jump
PERIOD_FRAME_COUNT = 25
STILL_DISPOSITIONS = Disposition.attached_pic | Disposition.timed_thumbnails
MIN_FRAME_COUNT_RATIO = 0.1  # of the longest stream's; a stream with fewer frames holds stills


class PacketInfo(NamedTuple):
    """A packet's presentation and decoding timestamps, byte position (or -1) and flags."""

    pts: int
    dts: int
    position: int
    is_keyframe: bool
    is_discard: bool


def read_main_stream(
    container: av.container.InputContainer,
) -> tuple[av.VideoStream, list[PacketInfo]]:
    """Return the moving video stream with the most pixels, and its packets in decoding order."""
    streams = [
        stream
        for stream in container.streams.video
        if stream.cctx is not None and not stream.disposition & STILL_DISPOSITIONS
    ]
    if not streams:
        raise DecodeError("not a video: no pictures that can be decoded")
    packets: dict[int, list[PacketInfo]] = {stream.index: [] for stream in streams}
    for packet in container.demux(tuple(streams)):
        pts = packet.dts if packet.pts is None else packet.pts
        if packet.size and pts is not None:
            dts = pts if packet.dts is None else packet.dts
            position = -1 if packet.pos is None else packet.pos
            info = PacketInfo(pts, dts, position, packet.is_keyframe, packet.is_discard)
            packets[packet.stream_index].append(info)
    min_frame_count = max(2, MIN_FRAME_COUNT_RATIO * max(map(len, packets.values())))
    main_stream = max(
        streams,
        key=lambda s: (len(packets[s.index]) >= min_frame_count, s.cctx.width * s.cctx.height),
    )
    return main_stream, packets[main_stream.index]


class Timeline:
    """The decodable frames of a stream in presentation order, on one continuous time axis.

    A section is a run of packets with continuous timestamps; each is shifted to follow the last.

    Attributes:
        origin: The timestamp at 0 seconds: the first packet's, even if that does not decode.
        timestamps: The shifted presentation timestamp of each frame.
        positions: The byte position of each frame's packet, or -1.
        keyframe_indices: The indices of the keyframes.
        has_jumps: Whether there are several sections.
        has_undecodable_start: Whether a section begins before its first keyframe.
    """

    def __init__(self, packets: list[PacketInfo], time_base: float, format_name: str) -> None:
        self._max_gap = MAX_GAP_SECONDS / time_base
        sections = _split_at_jumps(packets, self._max_gap, format_name)
        self.has_jumps = len(sections) > 1
        if self.has_jumps:
            sections = list(map(self._correct_inferred_timestamps, sections))
        self.has_undecodable_start = False
        self._section_positions: list[int] = []
        self._section_offsets: list[int] = []
        frames: list[tuple[int, bool, int]] = []
        for section in sections:
            decodable = _drop_before_keyframe(section)
            self.has_undecodable_start |= len(decodable) < len(section)
            displayed = sorted(packet for packet in decodable if not packet.is_discard)
            offset = 0
            if frames and displayed:
                previous = [timestamp for timestamp, _, _ in frames[-PERIOD_FRAME_COUNT:]]
                offset = previous[-1] + _get_frame_period(previous) - displayed[0].pts
            frames += [(p.pts + offset, p.is_keyframe, p.position) for p in displayed]
            self._section_positions.append(
                next((p.position for p in section if p.position >= 0), 0)
            )
            self._section_offsets.append(offset)
        if len(frames) < 2:
            raise DecodeError("not a video: fewer than two frames")
        self.origin = min((p.pts for p in sections[0] if not p.is_discard), default=frames[0][0])
        self.timestamps, is_keyframe, self.positions = np.array(frames).T
        self.keyframe_indices = np.flatnonzero(is_keyframe)

    def repair_packets(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        """Shift the timestamps of demuxed `packets`, and skip those that cannot be decoded."""
        section_index = 0
        needs_keyframe = self.has_undecodable_start
        for packet in packets:
            if self.has_jumps and packet.pos is not None:
                previous_index = section_index
                section_index = max(0, bisect_right(self._section_positions, packet.pos) - 1)
                needs_keyframe |= self.has_undecodable_start and section_index != previous_index
            needs_keyframe &= not packet.is_keyframe
            if needs_keyframe and packet.size:  # the empty last packet flushes the decoder
                continue
            if self.has_jumps and packet.pts is not None:
                is_valid = packet.dts is None or packet.pts - packet.dts <= self._max_gap
                packet.pts = packet.pts + self._section_offsets[section_index] if is_valid else None
            yield packet

    def _correct_inferred_timestamps(self, section: list[PacketInfo]) -> list[PacketInfo]:
        """FFmpeg may infer the timestamp of a section's last frame from the next section."""
        last_pts = section[-1].dts + _get_frame_period([packet.dts for packet in section])
        return [p._replace(pts=last_pts) if p.pts - p.dts > self._max_gap else p for p in section]


def _split_at_jumps(
    packets: list[PacketInfo], max_gap: float, format_name: str
) -> list[list[PacketInfo]]:
    """Split where the decoding time goes backward, or in MPEG forward by more than `max_gap`.

    FFmpeg reports a large backward jump in MPEG as a 33-bit wraparound, and so as a forward one.
    """
    if format_name not in (*MPEG_FORMATS, MATROSKA_FORMAT) or len(packets) < 2:
        return [packets]
    steps = np.diff([packet.dts for packet in packets])
    is_jump = (steps < 0) & [packet.is_keyframe for packet in packets[1:]]
    if format_name in MPEG_FORMATS:
        max_step = MAX_STEP_FRAMES * float(np.median(np.abs(steps)))
        is_jump |= (steps < -max_step) | (steps > max(max_step, max_gap))
    starts = np.flatnonzero(is_jump) + 1
    return [packets[start:stop] for start, stop in pairwise([0, *starts, len(packets)])]


def _drop_before_keyframe(packets: list[PacketInfo]) -> list[PacketInfo]:
    """Drop the frames that refer to pictures before a cut."""
    first_index = next((index for index, packet in enumerate(packets) if packet.is_keyframe), 0)
    if not first_index:
        return packets
    return [packet for packet in packets[first_index:] if packet.pts >= packets[first_index].pts]


def _get_frame_period(timestamps: list[int]) -> int:
    """Return the median difference between `timestamps`, and at least 1."""
    steps = np.diff(timestamps)
    return max(1, round(np.median(steps))) if len(steps) else 1
