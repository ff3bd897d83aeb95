"""Simulated wearable columns with known truth: sensors, and stand-ins of many kinds.

The detector's thresholds were chosen on the development and validation kinds and protocols.
Do not choose any on the held-out ones.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sportsbench.wearables.recordings import Recording

ACTIVITIES = ["rest", "walk", "cycle", "run"]
EFFORTS = np.array([0.03, 0.35, 0.6, 0.9])


@dataclass(frozen=True)
class Protocol:
    subject_count: int
    hertz: float
    bout_seconds: int
    bout_count: int
    time_constant: float  # of heart rate's response to effort, in seconds
    effort_variation: float
    heart_rate_noise: float
    has_common_timetable: bool = False


DEVELOPMENT_PROTOCOLS = [
    Protocol(4, 1, 150, 8, 30, 0.2, 1),
    Protocol(3, 10, 60, 6, 15, 0.1, 2),
    Protocol(6, 1, 120, 6, 40, 0.1, 0.3, has_common_timetable=True),
    Protocol(2, 2, 400, 4, 25, 0.3, 1.5),
]
VALIDATION_PROTOCOLS = [
    Protocol(5, 25, 90, 7, 20, 0.15, 1),
    Protocol(3, 1, 600, 5, 45, 0.25, 0.5),
    Protocol(8, 4, 45, 8, 12, 0.08, 3, has_common_timetable=True),
    Protocol(4, 0.5, 240, 6, 35, 0.2, 2),
]
HELD_OUT_PROTOCOLS = [
    Protocol(4, 20, 100, 5, 28, 0.12, 1.5),
    Protocol(3, 1, 300, 8, 50, 0.2, 1),
    Protocol(6, 5, 50, 10, 18, 0.3, 2.5, has_common_timetable=True),
    Protocol(2, 1, 180, 4, 22, 0.15, 0.5),
]


class Subject:
    def __init__(self, protocol, rng, timetable):
        self.rng = rng
        self.hertz = protocol.hertz
        self.activity = np.repeat(timetable, round(protocol.bout_seconds * protocol.hertz))
        self.time = np.arange(len(self.activity)) / protocol.hertz
        self.age, self.weight = rng.uniform(20, 65), rng.uniform(50, 100)
        variation = np.exp(protocol.effort_variation * self.draw_drift(20))
        self.effort = EFFORTS[self.activity] * rng.uniform(0.85, 1.15) * variation
        self.rest = rng.uniform(55, 80)
        response = self.smooth(self.effort, protocol.time_constant)
        self.true_rate = self.rest + 95 * np.tanh(response) + 2 * self.draw_drift(60)
        self.heart_rate = np.round(self.true_rate + self.draw_noise(protocol.heart_rate_noise))

    def draw_noise(self, deviation):
        return self.rng.normal(0, deviation, len(self.time))

    def draw_drift(self, seconds):
        drift = self.smooth(np.r_[0, self.draw_noise(1)[1:]], seconds)
        return drift / drift.std()

    def draw_by_activity(self, deviation):
        return self.rng.normal(0, deviation, len(ACTIVITIES))[self.activity]

    def smooth(self, values, seconds):
        alpha = 1 - np.exp(-1 / (seconds * self.hertz))
        return pd.Series(values).ewm(alpha=alpha, adjust=False).mean().to_numpy()

    def average(self, values, seconds, center=False):
        size = max(1, round(seconds * self.hertz))
        return pd.Series(values).rolling(size, 1, center).mean().to_numpy()

    def delay(self, values, seconds):
        return pd.Series(values).shift(round(seconds * self.hertz)).to_numpy()

    def hold(self, values, seconds):
        size = max(1, round(seconds * self.hertz))
        return values[np.arange(len(values)) // size * size]

    def oscillate(self):
        phase = np.cumsum(1.2 + 1.6 * self.effort) * 2 * np.pi / self.hertz
        return np.sin(phase + self.rng.uniform(0, 6))


def simulate_development_sensors(s):
    return {
        "acceleration": s.draw_by_activity(3) + 8 * s.effort * s.oscillate() + s.draw_noise(0.3),
        "gyroscope": 3 * s.effort * s.draw_noise(1),
        "white noise": s.draw_noise(1),
        "magnetometer": s.rng.normal(0, 20) + 10 * s.draw_drift(15) + s.draw_noise(1),
        "speed": 4 * s.effort + s.draw_noise(0.1),
        "noise-free speed": 4 * s.effort,
        "power": np.round(np.maximum(300 * s.effort * (1 + s.draw_noise(0.1)), 0)),
        "cadence": np.round((s.activity > 0) * (80 + 100 * np.sqrt(s.effort) + s.draw_noise(2))),
        "intensity": s.effort**2 * np.exp(s.draw_noise(0.2)),
        "gravity": np.array([9.5, 1, 5, 0])[s.activity] + s.draw_by_activity(1) + s.draw_noise(0.2),
    }


def simulate_development_stand_ins(s):
    rate = s.heart_rate
    return {
        "beat interval": np.round(60000 / rate),
        "noisy beat interval": 60000 / rate + s.draw_noise(25),
        "percent of maximum": np.round(100 * rate / (220 - s.age)),
        "noisy copy": rate + s.draw_noise(8),
        "lagged 12 s": s.delay(rate, 12),
        "lagged 40 s with noise": s.delay(rate, 40) + s.draw_noise(3),
        "advanced 20 s": s.delay(rate, -20),
        "moving average": s.average(rate, 30),
        "zones": rate // 20,
        "lagged zones": s.delay(rate, 8) // 15,
        "parabola": (rate - 115) ** 2 + s.draw_noise(30),
        "second monitor": np.round(s.smooth(s.true_rate, 4) + 2 * s.draw_drift(5)),
        "calories": np.cumsum(rate * s.weight) / 1e4,
        "row counter": np.arange(len(rate)),
        "noisy elapsed time": s.time + s.draw_noise(5),
        "age": np.full(len(rate), s.age),
        "noisy weight": s.weight + s.draw_noise(0.5),
        "activity code": np.array([7, 2, 11, 4])[s.activity],
        "lagged activity code": s.delay(np.array([7, 2, 11, 4])[s.activity], 15),
        "smoothed MET": s.smooth(np.array([1, 3.5, 7, 10])[s.activity], 6),
        "detected activity": np.where(s.draw_drift(3) > 1.5, 9, s.activity),
        "noisy MET": np.array([1, 3.5, 7, 10])[s.activity] + s.draw_noise(0.3),
        "MET times weight": np.array([1, 3.5, 7, 10])[s.activity] * s.weight,
    }


def simulate_validation_sensors(s):
    return {
        "acceleration norm": np.abs(9.8 + 9 * s.effort * s.oscillate() + s.draw_noise(0.4)),
        "raw counts": np.round(32768 + 4000 * s.effort * s.oscillate() + s.draw_noise(50)),
        "GPS speed": np.abs(s.average(4 * s.effort, 3) + 0.15 * s.draw_drift(4)),
        "pace": 1 / (0.3 + s.effort) + s.draw_noise(0.03),
        "3 s power": s.average(250 * s.effort + s.draw_noise(20), 3),
        "step count": s.rng.poisson(3 * s.effort),
        "held intensity": s.hold(s.effort + s.draw_noise(0.03), 2),
        "pitch": np.array([80, 5, 40, 12])[s.activity] + s.rng.normal(0, 8) + 4 * s.draw_drift(8),
        "heading": (90 * s.draw_drift(60) + s.draw_noise(3)) % 360,
        "insole force": s.weight * np.maximum(1 + 2 * s.effort * s.oscillate(), 0),
        "muscle envelope": s.rng.uniform(0.5, 2) * s.effort * np.abs(s.draw_noise(1)),
        "slope": 3 * s.draw_drift(40) + 4 * s.effort,
    }


def simulate_validation_stand_ins(s):
    rate = s.heart_rate
    reserve = (rate - s.rest) / (220 - s.age - s.rest)
    has_contact = s.draw_drift(10) < 1.3
    return {
        "reserve": reserve + s.draw_noise(0.02),
        "logarithm": np.log(rate) + s.draw_noise(0.05),
        "sine": np.sin(rate / 12) + s.draw_noise(0.1),
        "distance from target": np.abs(s.delay(rate, 6) - 120),
        "very noisy copy": rate + s.draw_noise(20),
        "subject's own sign": s.rng.choice([-1, 1]) * rate + s.weight + s.draw_noise(4),
        "lagged 75 s": s.delay(rate, 75) + s.draw_noise(1),
        "exponential average": s.smooth(rate, 50),
        "centred average": s.average(rate, 20, center=True),
        "zones of the average": np.digitize(s.average(rate, 10) / (220 - s.age), [0.5, 0.6, 0.7]),
        "above threshold": rate > 125,
        "monitor with dropouts": has_contact * np.round(s.true_rate + s.draw_noise(2)),
        "monitor held 5 s": s.hold(np.round(s.true_rate + s.draw_noise(2)), 5),
        "energy rate": (0.63 * rate + 0.2 * s.weight + 0.2 * s.age - 55) * (1 + s.draw_noise(0.05)),
        "rate of change": np.r_[0, np.diff(rate)],
        "noisy training load": np.cumsum(reserve * np.exp(1.9 * reserve)) + s.draw_noise(2),
        "calories by bout": pd.Series(rate).groupby(s.activity).cumsum().to_numpy(),
        "packet counter": np.arange(len(rate)) % 256,
        "battery": np.round(s.rng.uniform(60, 100) - s.time / 60 + s.draw_noise(0.3)),
        "time as a sine": np.sin(s.time / 40),
        "noisy age": s.age + s.draw_noise(3),
        "noisy activity code": np.array([3, 1, 4, 2])[s.activity] + s.draw_noise(0.05),
    }


def simulate_held_out_sensors(s):
    impacts = np.maximum(s.oscillate(), 0) ** 4
    return {
        "impacts": s.rng.normal(0, 2) + 20 * s.effort * impacts + s.draw_noise(0.2),
        "saturated gyroscope": np.clip(400 * s.effort * s.oscillate(), -250, 250),
        "wheel speed": np.round(s.smooth(35 * s.effort, 2) + s.draw_noise(0.3), 1),
        "power with coasting": (s.draw_drift(5) < 1) * np.round(280 * s.effort + s.draw_noise(10)),
        "stroke rate": np.round(14 + 22 * s.effort + s.draw_noise(1)),
        "contact time": 320 - 110 * s.effort + s.rng.normal(0, 15) + s.draw_noise(6),
        "log intensity": np.log(s.average(s.effort * s.draw_noise(1) ** 2, 2)),
        "quaternion": np.sin(s.draw_by_activity(1) + 0.2 * s.draw_drift(10)),
        "roll": s.rng.normal(0, 20) + s.draw_by_activity(15) + 10 * s.effort * s.draw_noise(1),
        "jerk": np.r_[0, np.diff(s.effort * s.oscillate())],
    }


def simulate_held_out_stand_ins(s):
    rate = s.heart_rate
    met = np.array([1.3, 3, 6, 9.8])[s.activity]
    return {
        "hertz": np.round(rate / 60, 1),
        "averaged beat interval": s.average(60 / rate, 15) + s.draw_noise(0.01),
        "oxygen uptake": s.weight * (s.smooth(rate, 10) - s.rest) / 200 + s.draw_noise(1),
        "sigmoid": np.tanh((rate - 110) / 15) + s.draw_noise(0.15),
        "cubic": ((rate - 110) / 30) ** 3 - (rate - 110) / 30 + s.draw_noise(0.2),
        "shuffled zones": np.array([3, 9, 1, 7, 4, 8, 2, 6, 5, 0])[(rate // 22).astype(int)],
        "noisy zones": rate // 25 + s.draw_noise(0.3),
        "lagged 33 s, squared": s.delay(rate, 33) ** 2 + s.draw_noise(500),
        "two-minute average": np.round(s.average(rate, 120)),
        "rolling maximum": pd.Series(rate).rolling(round(20 * s.hertz), 1).max().to_numpy(),
        "monitor with drift": s.true_rate + 4 * s.draw_drift(10) + s.draw_noise(2),
        "sparse monitor": np.where(np.arange(len(rate)) % 7, np.nan, rate + s.draw_noise(3)),
        "beat count": np.floor(np.cumsum(rate) / 60 / s.hertz),
        "time remaining": s.time[-1] - s.time + s.draw_noise(20),
        "minute of the hour": (s.time + s.rng.uniform(0, 3600)) // 60 % 60,
        "body mass index": np.round(s.weight / 3 + s.draw_noise(0.2), 1),
        "one-hot activity": s.activity == s.activity[0],
        "averaged MET": s.average(met, 20),
        "MET with relative noise": met * (1 + s.draw_noise(0.03)),
        "noisy MET times weight": met * s.weight + s.draw_noise(5),
    }


def simulate_recordings(protocol, seed, *simulators):
    """Return recordings with neutral channel names, and the name of each kind of column."""
    rng = np.random.default_rng(seed)
    timetable = np.resize(rng.permutation(len(ACTIVITIES)), protocol.bout_count)
    recordings = []
    for index in range(protocol.subject_count):
        order = timetable if protocol.has_common_timetable else rng.permutation(timetable)
        subject = Subject(protocol, rng, order)
        columns = {kind: v for simulate in simulators for kind, v in simulate(subject).items()}
        names = {kind: f"c{number}" for number, kind in enumerate(columns)}
        sensors = {names[kind]: values.astype(np.float32) for kind, values in columns.items()}
        recordings.append(
            Recording(
                f"s{index}", subject.time, subject.activity, ACTIVITIES, subject.heart_rate, sensors
            )
        )
    return recordings, names
