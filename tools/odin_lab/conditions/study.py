"""The whole analysis of one history, for `conditions` and `report`."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.files.model import Array
from agent.files.zones import parse_zone
from agent.output import iso_times
from odin_lab.arguments import workers
from odin_lab.conditions.history import History
from odin_lab.conditions.labels import UNKNOWN, Period, label_periods
from odin_lab.conditions.relation import relate
from odin_lab.conditions.weather import Condition, calendar, read_weather
from odin_lab.display import Figures, Grid

CLEAR = 0.05  # a lead in accuracy that is worth reporting


class Study(NamedTuple):
    history: History
    conditions: list[Condition]
    figures: Figures  # by condition
    periods: list[Period]

    def wind(self, sensor: str | None = None) -> tuple[str, Array, Condition, Condition] | None:
        """What `wind_plot` takes, if the wind is known: by default for the sensor that follows it best."""
        kinds = {condition.kind: condition for condition in reversed(self.conditions)}
        if not {"direction", "speed"} <= set(kinds):
            return None
        scores = self.figures[kinds["direction"].name]["c_f1_by_sensor"]
        sensor = sensor or max(scores, key=lambda name: np.nan_to_num(scores[name]))
        models = self.history.models[:, self.history.names.index(sensor)]
        return sensor, models, kinds["direction"], kinds["speed"]

    def labels_grid(self) -> Grid:
        counts = ("recorded_steps", "unrecorded_steps", "labelled_steps")
        rows = [
            [name, *(own[count] for count in counts), "yes" if helps(own) else "no"]
            for name, own in self.figures.items()
            if own["unrecorded_steps"]
        ]
        header = ["Condition", "Steps recorded", "Not recorded", "Labelled", "Clearly beats the majority"]
        return Grid("Periods without a weather record", header, rows)

    def periods_grid(self, most: int) -> Grid:
        longest = sorted(self.periods, key=lambda period: -period.steps)[:most]
        rows = [
            [period.condition, *iso_times(np.array(period[:2])), period.label, f"{period.share:.0%}"]
            for period in sorted(longest, key=lambda period: (period.condition, period.start))
        ]
        note = "Trust a label only if the models clearly beat the majority for its condition."
        if len(longest) < len(self.periods):
            note += (
                f" These are the longest {most} of {len(self.periods):,}: `conditions --labels` writes all."
            )
        header = ["Condition", "From", "To", "Likeliest level", "Its share under these models"]
        return Grid("Their labels", header, rows, note)


def helps(figures: Figures) -> bool:
    """Whether the models predict the condition clearly better than its commonest level does."""
    return bool(figures["accuracy"]["all_models"] > figures["accuracy"]["majority"] + CLEAR)


def add_weather_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--weather", type=Path, metavar="FILE", help="a table with a time and columns such as wind direction")
    add("--weather-timezone", metavar="ZONE", help="of its times, if they state none (default: --timezone)")


def conditions_of(times: Array, args: argparse.Namespace) -> list[Condition]:
    zone = parse_zone(args.timezone) if args.timezone else None
    station = parse_zone(args.weather_timezone) if args.weather_timezone else zone
    weather = read_weather(args.weather, times, station, args.date_order) if args.weather else []
    taken = {condition.name for condition in weather}
    return weather + [each for each in calendar(times, zone or station) if each.name not in taken]


def study(history: History, conditions: list[Condition], args: argparse.Namespace) -> Study:
    figures, periods = relate(history, conditions, args.seed, workers(args)), []
    conditions = [condition for condition in conditions if condition.name in figures]
    for condition in conditions:
        own = list(label_periods(history, condition))
        figures[condition.name] |= {
            "unrecorded_steps": sum(period.steps for period in own),
            "labelled_steps": sum(period.steps for period in own if period.label != UNKNOWN),
        }
        periods += own
    return Study(history, conditions, figures, periods)
