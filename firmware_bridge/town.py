"""A made-up town in winter: wood burners, recurring winds, and cheap sensors. The truth is known.

>>> town = Town(sensors=9, seed=1)
>>> minute = next(town)
>>> len(minute.readings), REGIMES[minute.regime].name
(9, 'drainage')

Chimneys stand in clusters. Each cluster's smoke spreads downwind as a Gaussian plume, so which sensors
share smoke, and how much each gets, depends on the wind. The wind keeps to one of three regimes for
hours to days. The same seed gives the same town and the same weather, whatever the failures.
"""

import math
import random
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

DAY = 1440  # minutes; minute 0 is midnight
CENTRE = (-43.3035, 172.5950)  # latitude, longitude
SPACING = 450  # metres between sensors
METRES_PER_DEGREE = 111_320
SECTORS = 72  # plumes are worked out once for every 5° of wind direction
PLUMES = 10  # the clusters that count at one sensor, so that cost is linear in sensors
FAILURES = ("silent", "stuck", "zero", "runaway")


class Regime(NamedTuple):
    name: str
    direction: float  # where the wind comes from, in degrees
    speed: float  # m/s
    spread: float  # a plume's width for each metre travelled
    reach: float  # metres over which smoke mixes upwards and away
    strength: float  # µg/m³ just downwind of a cluster at full burn
    background: float  # µg/m³


REGIMES = (
    Regime("drainage", 305, 0.8, 0.30, 2200, 62, 9),  # cold air slides off the hills under an inversion
    Regime("north-easterly", 55, 2.6, 0.20, 1500, 52, 6),
    Regime("southerly", 185, 3.8, 0.16, 1200, 44, 4),
)


class Site(NamedTuple):
    name: str
    latitude: float
    longitude: float


class Failure(NamedTuple):
    sensor: int
    start: int
    end: int  # the first minute in which it works again
    kind: str = "silent"  # one of FAILURES


class Minute(NamedTuple):
    step: int
    readings: list[int | None]  # what each sensor reports, in whole µg/m³; None when it is silent
    truth: list[float]  # the PM2.5 at each sensor
    regime: int  # index into REGIMES
    wind_direction: float
    wind_speed: float


class _Wander:
    """Values that each wander about zero with this standard deviation and a memory of so many minutes."""

    def __init__(self, rng: random.Random, count: int, deviation: float, memory: float) -> None:
        self._random = rng.random
        self._keep = math.exp(-1 / memory)
        self._kick = deviation * math.sqrt(12 * (1 - self._keep**2))  # uniform kicks add up to a normal
        self._values = [rng.gauss(0, deviation) for _ in range(count)]

    def __next__(self) -> list[float]:
        keep, kick, draw = self._keep, self._kick, self._random
        self._values = [keep * value + kick * (draw() - 0.5) for value in self._values]
        return self._values


def burning(minute: int) -> float:
    """How hard the town burns at this minute of the day: about 1 in the evening, less in the morning."""
    hour = minute % DAY / 60

    def peak(at: float, width: float) -> float:
        return math.exp(-((((hour - at + 12) % 24 - 12) / width) ** 2))

    return 0.16 + 0.85 * peak(20.5, 3.2) + 0.4 * peak(7.5, 1.7)


class Town:
    """An endless iterator of Minutes. `failures` may be added to, and `turn` called, while it runs."""

    def __init__(
        self,
        sensors: int = 9,
        seed: int = 0,
        failures: Sequence[Failure] = (),
        regime_hours: tuple[float, float] = (6, 40),
    ) -> None:
        self.failures = list(failures)
        self.step = 0
        self._rng = rng = random.Random(seed)
        self._regime_hours = regime_hours
        side = math.ceil(math.sqrt(sensors))
        self._places = _scatter(rng, side, 0.25)[:sensors]
        self._chimneys = _scatter(rng, side + 1, 0.45)
        self._sizes = [rng.lognormvariate(0, 0.5) for _ in self._chimneys]
        self._gains = [rng.lognormvariate(0, 0.12) for _ in self._places]
        self.sites = [_site(index, *place) for index, place in enumerate(self._places)]
        self._plumes: dict[tuple[int, int], list[tuple[list[int], list[float]]]] = {}
        self._stoking = _Wander(rng, len(self._chimneys), 0.40, 50)
        self._noise = _Wander(rng, sensors, 0.05, 6)
        self._weather = _Wander(rng, 2, 0.25, 600)  # how cold it is; how hazy the region is
        self._gusts = _Wander(rng, 2, 1, 30)  # direction; speed
        self._smoke = [0.0] * sensors
        self._previous = [0] * sensors
        self._background = REGIMES[0].background
        self.turn(0)

    def turn(self, regime: int, minutes: int | None = None) -> None:
        """Change the wind now. It lasts `minutes`, or a random time within `regime_hours`."""
        self.regime = regime
        self._until = self.step + (minutes or round(60 * self._rng.uniform(*self._regime_hours)))

    def __iter__(self) -> "Town":
        return self

    def __next__(self) -> Minute:
        if self.step >= self._until:
            self.turn((self.regime + self._rng.randrange(1, len(REGIMES))) % len(REGIMES))
        regime = REGIMES[self.regime]
        (cold, haze), (veer, gust) = next(self._weather), next(self._gusts)
        direction, speed = (regime.direction + 6 * veer) % 360, regime.speed * math.exp(0.15 * gust)
        burn = regime.strength * burning(self.step) * math.exp(cold) * regime.speed / speed
        fires = [burn * math.exp(stoking) for stoking in next(self._stoking)].__getitem__
        # Air at a sensor is exchanged over about five minutes, so nothing changes in one jump.
        self._smoke = [
            smoke + 0.2 * (sum(map(mul, map(fires, sources), shares)) - smoke)
            for smoke, (sources, shares) in zip(self._smoke, self._plumes_for(direction), strict=True)
        ]
        self._background += 0.05 * (regime.background * math.exp(haze) - self._background)
        truth = [self._background + smoke for smoke in self._smoke]
        minute = Minute(self.step, self._sense(truth), truth, self.regime, direction, speed)
        self.step += 1
        return minute

    def _sense(self, truth: list[float]) -> list[int | None]:
        draw = self._rng.random
        values = [
            max(0, round(true * gain * (1 + noise) + 2 * draw() - 1))
            for true, gain, noise in zip(truth, self._gains, next(self._noise), strict=True)
        ]
        silent = set()
        for sensor, start, end, kind in self.failures:
            if start <= self.step < end:
                if kind == "silent":
                    silent.add(sensor)
                else:
                    faulty = {
                        "stuck": self._previous[sensor],
                        "zero": 0,
                        "runaway": 3330 + values[sensor] % 7,
                    }
                    values[sensor] = faulty[kind]
        self._previous = values
        return [None if sensor in silent else value for sensor, value in enumerate(values)]

    def _plumes_for(self, direction: float) -> list[tuple[list[int], list[float]]]:
        """For each sensor, the clusters whose smoke reaches it and the share of each that does."""
        key = self.regime, round(direction * SECTORS / 360)
        if key not in self._plumes:
            self._plumes[key] = [self._upwind(place, key[1] * math.tau / SECTORS) for place in self._places]
        return self._plumes[key]

    def _upwind(self, place: tuple[float, float], angle: float) -> tuple[list[int], list[float]]:
        regime, sine, cosine = REGIMES[self.regime], math.sin(angle), math.cos(angle)
        shares = []
        for (x, y), size in zip(self._chimneys, self._sizes, strict=True):
            east, north = x - place[0], y - place[1]
            along, across = east * sine + north * cosine, east * cosine - north * sine
            width = 130 + regime.spread * max(along, 0)  # a cluster is a few streets wide to begin with
            fade = along / regime.reach if along > 0 else (along / 130) ** 2
            shares.append(size * 130 / width * math.exp(-fade - (across / width) ** 2 / 2))
        sources = sorted(range(len(shares)), key=shares.__getitem__)[-PLUMES:]
        return sources, [shares[source] for source in sources]


def _scatter(rng: random.Random, side: int, jitter: float) -> list[tuple[float, float]]:
    """A rough square grid about the centre, in metres east and north."""

    def position(index: int) -> float:
        return SPACING * (index - (side - 1) / 2 + rng.uniform(-jitter, jitter))

    return [(position(column), -position(row)) for row in range(side) for column in range(side)]


def _site(index: int, east: float, north: float) -> Site:
    latitude = CENTRE[0] + north / METRES_PER_DEGREE
    longitude = CENTRE[1] + east / (METRES_PER_DEGREE * math.cos(math.radians(CENTRE[0])))
    return Site(f"site-{index + 1:02}", round(latitude, 5), round(longitude, 5))


def random_failures(sensors: int, minutes: int, seed: int = 0, share: float = 0.1) -> list[Failure]:
    """Failures of all kinds, of an hour to a day, that take about `share` of each sensor's time."""
    rng, failures = random.Random(seed), []
    for sensor in range(sensors):
        end = 0
        while (start := end + round(rng.expovariate(share / (1 - share) / 750))) < minutes:
            end = start + rng.randint(60, DAY)
            failures.append(Failure(sensor, start, end, rng.choices(FAILURES, (7, 1, 1, 1))[0]))
    return failures
