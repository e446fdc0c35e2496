"""When a cron expression next comes."""

from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from engine.errors import BadInput

FORM = "Give five fields: minute, hour, day of the month, month and day of the week, as in `0 7 * * MON-FRI`."


@cache
def zones() -> list[str]:
    """Python opens every zone's file to list them."""
    return sorted(available_timezones())


def check(cron: str, zone: str, now: datetime) -> None:
    if zone not in zones():
        raise BadInput(f'There is no time zone called "{zone}". Give one like Europe/Lisbon.', field="timezone")
    # The library would take a sixth as seconds.
    if len(cron.split()) != 5:
        raise BadInput(FORM, field="cron")
    try:
        comes = next_time(cron, zone, now)
    except CronSimError as error:
        raise BadInput(f"{error}. {FORM}", field="cron") from None
    if comes is None:
        raise BadInput("That time never comes.", field="cron")


def next_time(cron: str, zone: str, after: datetime) -> datetime | None:
    """A time of day that the clocks skip comes when they have moved on, and one that they repeat comes once."""
    times = (time.astimezone(UTC) for time in CronSim(cron, after.astimezone(ZoneInfo(zone))))
    # In a repeated hour's second pass, the library offers the first pass's time again.
    return next((time for time in times if time > after), None)


def in_words(cron: str) -> str:
    return CronSim(cron, datetime.now(UTC)).explain()
