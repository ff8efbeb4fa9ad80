"""Dates as agents and people write them in headings."""

import re
from datetime import datetime, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?"
_ZONE = r"(?:Z\b| ?[+-]\d\d:?\d\d\b| \(?(?:UTC|GMT|(?-i:[A-Z]{1,2}[SDE]T))\b\)?(?!-\w))?"
DATE = re.compile(
    r"(?<![^\W_])(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? +)?"
    r"(?:(?P<iso>\d{4}[-/.年]\d\d?[-/.月]\d\d?)日?"
    r"|(?P<local>\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d|\d\d?/\d\d?/\d\d)"
    rf"|(?P<named>(?:(?:{_NAME})\.? +\d\d?(?:st|nd|rd|th)?"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[ -](?:{_NAME})\.?)"
    rf"(?: (?P<inner_time>{_TIME})"
    r"(?: [a-z+\d-]{2,9}?)??)?,?[ -]\d{4}))(?!\d)"
    rf"(?:(?:T|,? +(?:at |- )?)(?P<time>{_TIME}){_ZONE})?",
    re.IGNORECASE,
)


def now() -> str:
    return f"{datetime.now():%Y-%m-%d %H:%M}"


def moment(date: re.Match[str]) -> datetime | None:
    """The time as written, without its zone. None if it is impossible, or ambiguous as 01/02 is."""
    numbers = [
        int(number) for number in re.findall(r"\d+", date["iso"] or date["local"] or date["named"])
    ]
    if date["iso"]:
        year, month, day = numbers
    elif date["local"]:
        day, month, year = numbers
        if "." not in date["local"]:
            if day != month and max(day, month) <= 12:
                return None
            month, day = sorted((day, month))
        if year < 100:
            year += 2000
    else:
        day, year, words = numbers[0], numbers[-1], date["named"].lower()
        month = next((number for number, name in enumerate(_MONTHS, 1) if name in words), 0)
    clock = (date["time"] or date["inner_time"] or "0:00").lower()
    hour, minute, second = [*map(int, re.findall(r"\d{1,2}", clock)), 0][:3]
    if clock.endswith("m"):
        hour = hour % 12 + (12 if clock.endswith("pm") else 0)
    try:  # Agents write times past midnight, such as 25:15.
        return datetime(year, month, day) + timedelta(hours=hour, minutes=minute, seconds=second)
    except (ValueError, OverflowError):
        return None
