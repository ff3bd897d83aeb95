"""Measure the stand-in detector's recall and false exclusions on simulated columns."""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import simulated_wearables as simulation

from sportsbench.wearables.stand_ins.detection import StandInDetector

SEEDS = range(3)
SETS = {
    "development": (
        simulation.DEVELOPMENT_PROTOCOLS,
        simulation.simulate_development_sensors,
        simulation.simulate_development_stand_ins,
    ),
    "validation": (
        simulation.VALIDATION_PROTOCOLS,
        simulation.simulate_validation_sensors,
        simulation.simulate_validation_stand_ins,
    ),
    "held-out": (
        simulation.HELD_OUT_PROTOCOLS,
        simulation.simulate_held_out_sensors,
        simulation.simulate_held_out_stand_ins,
    ),
}
NAME_PREFIXES = {"neutral names": "", "motion names": "acc_"}


def count_exclusions(protocols: list, simulate: Callable, prefix: str) -> Counter[str]:
    """Count, for each kind of column, the data sets in which it is excluded."""
    counts: Counter[str] = Counter()
    for (index, protocol), seed in product(enumerate(protocols), SEEDS):
        recordings, names = simulation.simulate_recordings(protocol, [index, seed], simulate)
        detector = StandInDetector()
        for recording in recordings:
            sensors = {prefix + name: signal for name, signal in recording.sensors.items()}
            detector.add_recording(replace(recording, sensors=sensors))
        reasons = detector.find_stand_ins()
        counts.update({kind: int(prefix + name in reasons) for kind, name in names.items()})
    return counts


for set_name, naming in product(sys.argv[1:] or SETS, NAME_PREFIXES):
    protocols, *simulators = SETS[set_name]
    trial_count = len(protocols) * len(SEEDS)
    for truth, simulate in zip(("sensors", "stand-ins"), simulators, strict=True):
        counts = count_exclusions(protocols, simulate, NAME_PREFIXES[naming])
        expected = trial_count if truth == "stand-ins" else 0
        errors = {kind: abs(expected - n) for kind, n in counts.items() if n != expected}
        print(
            f"{set_name}, {naming}: {counts.total()} of {trial_count * len(counts)} {truth} "
            f"excluded; errors in {trial_count} data sets: {errors}"
        )
