"""Parse times: deadlines in `course_config.py`, and the `timestamp.txt` beside a submission."""

import difflib
import re
import stat
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, PlainValidator

TIMESTAMP_FILE = "timestamp.txt"

# Hours east of UTC. Left out, as each means two things: CDT, CST, IST and PST.
_OFFSETS = {
    name: hours
    for hours, names in {
        -10: "HST", -9: "AKST HDT", -8: "AKDT", -7: "MST PDT", -6: "MDT", -5: "EST",
        -4: "AST EDT", -3.5: "NST", -3: "ADT", -2.5: "NDT", 0: "UTC GMT Z WET",
        1: "BST CET WAT WEST", 2: "CAT CEST EET SAST", 3: "EAT EEST IDT MSK", 5: "PKT", 7: "WIB",
        8: "AWST HKT WITA", 9: "JST KST WIT", 9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT",
        12: "NZST", 13: "NZDT",
    }.items()
    for name in names.split()
}  # fmt: skip
_STAMP = re.compile(r"(.*\d:\d\d(?::[\d.]+)?) ?([A-Za-z][\w/+-]*|[+-][\d:]+)?")


def parse_timestamp(text: str, local: ZoneInfo | None = None) -> datetime | None:
    """Return an nbgrader timestamp in UTC, or None if it is unclear. No zone means UTC.

    `local` settles an abbreviation that several zones use, such as `CST` or `IST`.

    >>> str(parse_timestamp("2027-02-14 23:30:00.000000 +0100"))
    '2027-02-14 22:30:00+00:00'
    """
    if not (found := _STAMP.fullmatch(text.strip())):
        return None
    clock, zone = found[1], found[2] or "UTC"
    try:
        time = datetime.fromisoformat(clock + zone if zone[0] in "+-" else clock)
        if time.tzinfo is None:
            time = _in_named_zone(time, zone, local)
        return time.astimezone(UTC) if 1970 < time.year < 9000 else None
    except (ValueError, KeyError, OSError):
        return None


def _in_named_zone(clock: datetime, name: str, local: ZoneInfo | None) -> datetime:
    """Give a time the zone `name`, such as `Europe/Paris` or the abbreviation `CEST`."""
    for fold in (0, 1) if local else ():
        if (time := clock.replace(tzinfo=local, fold=fold)).tzname() == name:
            return time
    known = name in _OFFSETS
    return clock.replace(
        tzinfo=timezone(timedelta(hours=_OFFSETS[name])) if known else ZoneInfo(name)
    )


def named_zone(name: str) -> ZoneInfo:
    """Return the time zone of this name, or raise a ValueError that suggests a spelling."""
    return ZoneInfo(_zone_name(name))


def read_timestamp(folder: Path, local: ZoneInfo | None = None) -> datetime | None:
    """Return the time in the folder's `timestamp.txt`, or None if it is missing or unreadable."""
    return parse_timestamp(timestamp_text(folder) or "", local)


def timestamp_text(folder: Path) -> str | None:
    """Return what the folder's `timestamp.txt` holds, or None if there is no such file."""
    path = folder / TIMESTAMP_FILE
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return None
    except (FileNotFoundError, NotADirectoryError):
        return None
    with path.open("rb", buffering=0) as file:
        return file.read(100).decode("utf-8-sig", errors="replace")


def format_timestamp(time: datetime) -> str:
    """Write a time as nbgrader's exchange does, in UTC since it misreads `+0100`."""
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC"


def check_clock(time: datetime, zone: ZoneInfo) -> None:
    """Refuse a time without an offset that the clocks of `zone` skip or show twice."""
    first, second = (time.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if time.tzinfo is None and first.utcoffset() != second.utcoffset():
        fault = "comes twice" if first.timestamp() < second.timestamp() else "does not exist"
        raise ValueError(
            f"{time:%Y-%m-%d %H:%M} {fault} in {zone.key}, because the clocks change. "
            f'Choose another time, or add the offset: "{first:%Y-%m-%d %H:%M %z}".'
        )


def _deadline(value: object) -> datetime:
    """Parse a deadline. A day alone means 23:59."""
    text = re.sub(r" ?(UTC|GMT)$", "Z", str(value).strip())
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        text += " 23:59"
    try:
        if isinstance(value, str | date):
            return datetime.fromisoformat(re.sub(r" (?=[+-][\d:]+$)", "", text))
    except ValueError:
        pass
    raise ValueError(f'{value!r} is not a time. Write it like "2027-02-14 23:59".')


def _extension(value: object) -> datetime | timedelta:
    """Parse an extension: a new deadline, or a number of days."""
    if not isinstance(value, int | float | timedelta):
        return _deadline(value)
    days = value / timedelta(days=1) if isinstance(value, timedelta) else value
    if not 0 < days <= 366:
        raise ValueError(f"an extension is a time or up to 366 more days, not {value!r}.")
    return timedelta(days)


def _zone_name(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        names = available_timezones()
        cities = [zone for zone in sorted(names) if zone.lower().endswith(f"/{name.lower()}")]
        close = cities or difflib.get_close_matches(name, names, 1) or ["Europe/Paris"]
        raise ValueError(f"`{name}` is not a time zone. Write it like `{close[0]}`.") from None
    return name


Deadline = Annotated[datetime, PlainValidator(_deadline)]
Extension = Annotated[datetime | timedelta, PlainValidator(_extension)]
ZoneName = Annotated[str, AfterValidator(_zone_name)]
