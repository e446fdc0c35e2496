from argparse import ArgumentParser
from datetime import datetime
from typing import Any
from urllib.parse import quote

from loopwright.errors import WrongUse
from loopwright.runs import given
from loopwright.terminal import arguments
from loopwright.terminal.command import DONE, Command


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("cron", nargs="?", metavar="CRON", help='such as "0 7 * * MON-FRI"; with none, your schedules are listed')
    job = parser.add_mutually_exclusive_group().add_argument
    job("--refresh", dest="run", metavar="RUN", help="a research or a table to keep current")
    job("--play", nargs=2, metavar=("FLOW", "TOPIC"), help="a flow to play, by its name or id")
    job("--remove", metavar="ID", help="delete this schedule")
    add("--timezone", metavar="ZONE", help="such as Europe/Lisbon (default: UTC)")
    add("--budget", type=arguments.dollars, metavar="DOLLARS", help="for each time (default: 100 calls)")


def carry_out(command: Command) -> int:
    options, screen = command.options, command.screen
    if bool(options.cron) != bool(options.run or options.play):
        raise WrongUse('A new schedule takes "CRON", and either --refresh RUN or --play FLOW "TOPIC".')
    connection = command.client.connection
    if options.remove:
        connection.send("DELETE", f"/api/schedules/{quote(options.remove, safe='')}")
    if options.cron:
        _add(command)
    schedules = list(connection.rows("/api/schedules"))
    for schedule in schedules:
        screen.result(_line(schedule))
    if not schedules:
        screen.note("You have no schedules.")
    elif connection.is_temporary:
        screen.warn("This server ends when it is idle. For schedules to fire, keep `loopwright serve` running.")
    screen.data(schedules)
    return DONE


def _add(command: Command) -> None:
    options = command.options
    fields = command.terms | given(timezone=options.timezone)
    if options.play:
        flow, topic = options.play
        command.client.schedule(options.cron, flow=flow, topic=topic, **fields)
    else:
        command.client.schedule(options.cron, refresh=command.named_run().id, **fields)


def _line(schedule: dict[str, Any]) -> str:
    when = "off"
    if schedule["next_at"]:
        when = f"next {datetime.fromisoformat(schedule['next_at']).astimezone():%Y-%m-%d %H:%M}"
    job = f"refresh {schedule['refresh']}" if schedule["refresh"] else " ".join(schedule["topic"].split())[:60]
    last = f" (last time: {schedule['runs'][0]['outcome']})" if schedule["runs"] else ""
    return f"{schedule['id']}  {schedule['cron']} {schedule['timezone']}  {when}  {job}{last}"
