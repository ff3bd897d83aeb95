"""What a column's name suggests."""

import re

STAND_IN_PATTERN = re.compile(
    r"heart|bpm|time|subject|participant|activity|unnamed|pleth"
    r"|(?<![a-z])(pulse?|hrv?|rr|ibi|e[ck]g|ppg|bvp|date|id|index|row|frame|elapsed)(?![a-z])"
)
# Quantities that a treadmill or an ergometer can hold constant.
SETPOINT_PATTERN = re.compile(
    r"speed|veloc|geschw|vitesse|snelheid|hastighet|pr[eę]dko|скорост|速度|속도|km_?/?h|mph"
    r"|power|watt|leistung|puissance|pot[eê]n[cz]|vermogen|мощност|功率|[ck]ad[eê]n[czst]"
    r"|trittfreq|schrittfreq|каденс|[步踏]频|(?<![a-z])(pace|rpm|spm|incline)(?![a-z])"
)
MOTION_PATTERN = re.compile(
    r"acc(?!u)|a[ck]s?el|beschl|versnel|przysp|ускор|加速|gyr|giro|гиро|陀螺|mag|grav|orient|quat"
    r"|stride|intens|motion|movement|movimi?ent|mouvement|beweg|counts|enmo|force|torque|schritt"
    r"|(?<![a-z])([agmw]?[xyz]|imu|emg|roll|pitch|yaw|steps?|pasos)(?![a-z])"
    rf"|{SETPOINT_PATTERN.pattern}"
)


def has_motion_name(name: str) -> bool:
    """Return whether `name` is usual for a motion sensor, such as `acc_x` or `speed`."""
    return bool(MOTION_PATTERN.search(name))


def has_setpoint_name(name: str) -> bool:
    """Return whether `name` is that of a speed, a power or a cadence."""
    return bool(SETPOINT_PATTERN.search(name))


def has_stand_in_name(name: str) -> bool:
    """Return whether `name` is that of a stand-in: `ecg` is, and `speed_km/hr` is not.

    A waveform such as the ECG encodes heart rate in its frequency, which no content test reads.
    """
    return bool(STAND_IN_PATTERN.search(name)) and not has_motion_name(name)
