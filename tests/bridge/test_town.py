from itertools import islice

import numpy as np
import pytest

from firmware_bridge.emulator import Emulator
from firmware_bridge.town import DAY, Failure, Town, random_failures


def test_seed_fixes_the_town_and_failures_change_only_their_own_readings():
    failures = [
        Failure(index, 10, 20, kind) for index, kind in enumerate(("silent", "stuck", "zero", "runaway"))
    ]
    clean, faulty = list(islice(Town(seed=3), 30)), list(islice(Town(seed=3, failures=failures), 30))
    assert clean[:10] + clean[20:] == faulty[:10] + faulty[20:]
    assert clean != list(islice(Town(seed=4), 30))
    for good, bad in zip(clean[10:20], faulty[10:20], strict=True):
        assert bad.readings[:3] == [None, clean[9].readings[1], 0] and bad.readings[3] > 3000
        assert bad.readings[4:] == good.readings[4:]


@pytest.mark.parametrize("seed", range(3))
def test_evenings_are_smoky_and_regimes_recur_with_their_own_relations(seed):
    minutes = list(islice(Town(seed=seed), 14 * DAY))
    logs, regimes = np.log1p([m.readings for m in minutes]), np.array([m.regime for m in minutes])
    hourly = logs.mean(axis=1).reshape(14, 24, 60).mean(axis=(0, 2))
    assert hourly[20] > hourly[7] > hourly[13]
    assert np.count_nonzero(np.diff(regimes)) >= 8
    shares = logs - logs.mean(axis=1, keepdims=True)
    patterns = np.array([shares[regimes == regime].mean(axis=0) for regime in range(3)])
    assert (shares - patterns[regimes]).std() < 0.8 * (shares - shares.mean(axis=0)).std()


@pytest.mark.parametrize("sensors", [1, 2, 50])
def test_any_number_of_sensors(sensors):
    town = Town(sensors)
    assert len(next(town).readings) == len({site[1:] for site in town.sites}) == sensors


def test_random_failures_take_their_share():
    failures = random_failures(20, 100 * DAY, share=0.1)
    assert sum(f.end - f.start for f in failures) / (20 * 100 * DAY) == pytest.approx(0.1, abs=0.02)


def test_every_reading_arrives_over_the_real_protocols(bench, tmp_path):
    town = Town(failures=[Failure(0, 5, 10)])
    emulator = Emulator(town.sites, tmp_path)
    bench.wires += emulator.sensors
    ports = [bench.port(tmp_path / site.name, name=site.name) for site in town.sites]
    sent = 0
    for minute in islice(town, 20):
        bench.readings.clear()
        sent += emulator.play(minute, 60 * minute.step)
        bench.until(lambda sent=sent: sum(port.received for port in ports) == sent)
        heard = {reading.sensor: reading.pm25 for reading in bench.readings}
        assert [heard.get(site.name) for site in town.sites] == minute.readings
    assert {port.decoder.protocol for port in ports} == {"plantower", "odin"}
