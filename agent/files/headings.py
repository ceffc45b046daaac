"""What a column's heading says about it."""

import functools
import re

_UNIT = re.compile(r"[uµμ\ufffd]+g\W*m\W*[3³\ufffd]+")
_ASIDE = re.compile(r"[(\[].*")

TIMES = {
    *("time", "date", "day", "datetime", "timestamp", "timestamps", "recordtime", "createdat", "ts"),
    *("epoch", "unix", "unixtime", "utc", "local", "localtime", "localdate", "localdatetime", "datelocal"),
    *("timelocal", "datetimelocal", "zeit", "datum", "zeitstempel", "fecha", "hora", "heure"),
}
CLOCKS = {"time", "localtime", "hour", "hr", "hourending", "minute", "zeit", "uhrzeit", "hora", "heure"}
CALENDAR = ("year", "month", "day", "hour", "minute", "second")
# In order of preference. The vague ones may also hold row numbers or a place that many sensors share.
SENSORS = (
    *("sensor", "sensorid", "sensorname", "sensorindex", "serialn", "serial", "serialnumber", "macaddress"),
    *("device", "deviceid", "devicename", "station", "stationname", "stationid", "monitor", "node", "nodeid"),
)
PLACES = ("site", "sitename", "siteid", "location", "locationname", "locationid")
VAGUE_SENSORS = (*PLACES, "name", "id")
VALUES = ("value", "reading", "concentration", "conc", "measurement", "pm")
QUANTITIES = ("parameter", "pollutant", "parametername")
MEASURANDS = {"pm25", "pm10", "temperature", "humidity", "no2"}  # cells that mark such a column by any name
_OTHERS = {  # by key, so with the unit: a temperature in °F is not among them
    "pm1": "pm1",
    **dict.fromkeys(("pm10", "pm100"), "pm10"),
    **dict.fromkeys(("temperature", "temperaturec", "temp", "tempc"), "temperature"),
    **dict.fromkeys(("humidity", "relativehumidity", "rh"), "humidity"),
}

_BOOKKEEPING = {"", "no", "nr", "index", "row", "id", "entryid", "note", "notes", "comment", "comments"}
_NEVER_A_SENSOR = {"temperature", "humidity", "pressure", "dewpoint", "latitude", "longitude", "aqi", "pm10"}
_WEATHER = {
    *("temp", "rh", "hum", "pres", "dewp", "rain", "rainfall", "wind", "wd", "ws", "wspm", "windspeed"),
    *("lat", "lon", "lng", "altitude", "elevation", "battery", "voltage", "rssi", "uptime"),
    *("co", "co2", "no2", "nox", "o3", "so2", "voc", "pmcoarse", "flag", "status"),
}
_QUALIFIERS = {
    "speed",
    "direction",
    "dir",
    "gust",
    "max",
    "maximum",
    "air",
    "c",
    "f",
    "v",
    "hpa",
    "mm",
    "deg",
}
_NOT_A_CONCENTRATION = re.compile(r"aqi|flag|status|count|unit|qual|std|valid")


@functools.lru_cache(maxsize=256)  # a folder repeats its headings
def key(heading: str) -> str:
    """The heading without case, punctuation or unit: "PM2.5 (µg/m³)" is pm25."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", heading.lower().replace("₂", "2").replace("₅", "5")))


def bare(heading: str) -> str:
    """As `key`, and also without whatever stands in brackets."""
    return key(_ASIDE.sub("", heading))


def says_utc(heading: str) -> bool:
    return bool(re.search(r"(utc|gmt)(?! ?[-+] ?\d)", heading.lower()))


@functools.lru_cache(maxsize=256)
def is_time(heading: str) -> bool:
    name = bare(heading)
    return name in TIMES or re.sub("utc|gmt", "", name) in TIMES


def mentions_pm25(heading: str) -> bool:
    name = key(heading)
    return bool(re.search(r"pm2p?5", name)) and not _NOT_A_CONCENTRATION.search(name)


def other_quantity(heading: str) -> str | None:
    """Which of OTHERS the column holds, if any."""
    return _OTHERS.get(key(re.sub(r"1[._,]0", "1", heading)))  # PM1.0 is not PM10


@functools.lru_cache(maxsize=256)
def is_something_else(heading: str) -> bool:
    """Whether a column of a wide table plainly holds no sensor's PM2.5. "Wind Hill" may be a sensor."""
    name = bare(heading)
    if name in _BOOKKEEPING or name in CALENDAR or name.startswith("unnamed") or is_time(heading):
        return True
    words = set(re.findall(r"[a-z0-9]+", _ASIDE.sub("", heading.lower())))
    return bool(words & _NEVER_A_SENSOR or (words & _WEATHER and words <= _WEATHER | _QUALIFIERS))
