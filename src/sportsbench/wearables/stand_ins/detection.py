"""Decide, once for a whole data set, which channels are stand-ins."""

from collections import Counter

import numpy as np

from sportsbench.wearables.recordings import Recording
from sportsbench.wearables.stand_ins.context import (
    collect_bins,
    describe_exact_dependence,
    describe_noisy_dependence,
)
from sportsbench.wearables.stand_ins.formulas import describe_formula, find_revealing_pairs
from sportsbench.wearables.stand_ins.heart_rate import (
    describe_heart_rate_dependence,
    leads_heart_rate,
)
from sportsbench.wearables.stand_ins.heart_rate_fit import HeartRateFit, fit_heart_rate
from sportsbench.wearables.stand_ins.motion import is_cyclic_motion
from sportsbench.wearables.stand_ins.names import (
    has_motion_name,
    has_setpoint_name,
    has_stand_in_name,
)
from sportsbench.wearables.stand_ins.summary import Summary, summarize_recording

MIN_MONOTONIC_FRACTION = 0.9  # below 1, because a counter may reset
MAX_STAGES = 20
MAX_SUBJECTS = 30  # for each channel


class StandInDetector:
    """Collects a bounded summary of each recording, and then tests every channel."""

    def __init__(self) -> None:
        self._summaries: dict[str, Summary] = {}
        self._change_counts: Counter[str] = Counter()
        self._monotonic_counts: Counter[str] = Counter()

    def add_recording(self, recording: Recording) -> None:
        """Summarize one subject's channels."""
        for name, signal in recording.sensors.items():
            changes = np.diff(signal[~np.isnan(signal)])
            counts = np.count_nonzero(changes > 0), np.count_nonzero(changes < 0)
            self._change_counts[name] += int(sum(counts))
            self._monotonic_counts[name] += int(max(counts))
        if recording.sensors and (summary := summarize_recording(recording)):
            self._summaries[recording.subject] = summary

    def find_stand_ins(self) -> dict[str, str]:
        """Return the reason for excluding each stand-in, by channel name."""
        summaries = self._sample_subjects()
        fits = fit_heart_rate(summaries)
        reasons = {
            name: self._find_reason(name, summaries, fits.get(name))
            for name in sorted(self._change_counts)
        }
        if summaries:
            reasons |= find_revealing_pairs(summaries, [n for n in reasons if not reasons[n]])
        return {name: reason for name, reason in reasons.items() if reason}

    def _sample_subjects(self) -> list[Summary]:
        """Select, in order of name, the first `MAX_SUBJECTS` subjects that have each channel."""
        subject_counts: Counter[str] = Counter()
        selected = []
        for _, summary in sorted(self._summaries.items()):
            names = list(summary.means.dropna(axis=1, how="all"))
            if any(subject_counts[name] < MAX_SUBJECTS for name in names):
                subject_counts.update(names)
                selected.append(summary)
        return selected

    def _find_reason(self, name: str, summaries: list[Summary], fit: HeartRateFit | None) -> str:
        bins = collect_bins(summaries, name)
        reason = ""
        if len(bins) > 1:
            is_cyclic = is_cyclic_motion(bins, name)
            is_motion_over_time = is_cyclic or bool(fit and leads_heart_rate(fit))
            reason = (
                describe_exact_dependence(bins, name)
                or (fit and describe_heart_rate_dependence(fit, has_motion_name(name), is_cyclic))
                or describe_formula(summaries, name)
                or self._describe_counter(name)
                or describe_noisy_dependence(bins, name, is_motion_over_time)
            )
        if not reason and has_stand_in_name(name):
            return "its name suggests heart rate, time, subject or activity"
        return reason

    def _describe_counter(self, name: str) -> str:
        change_count = self._change_counts[name]
        # A graded exercise test raises its set speed in a few steps.
        if has_setpoint_name(name) and change_count < MAX_STAGES * len(self._summaries):
            return ""
        if change_count and self._monotonic_counts[name] >= MIN_MONOTONIC_FRACTION * change_count:
            return "it only rises or falls with time, apart from resets"
        return ""
