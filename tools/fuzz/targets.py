"""What the fuzzer feeds, and the inputs it starts from. A target may refuse its input but never crash."""

import contextlib
import functools
import tempfile
import zlib
from array import array
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from agent.batch.steps import all_steps, find_step, widest_step
from agent.core import DETECTORS, METHODS, MISSING, CheckpointError, Classifier, Network, Options
from agent.errors import UserError
from agent.files import ReadOptions, list_files, read_files
from agent.files.zones import parse_zone
from firmware_bridge.decoder import Decoder
from firmware_bridge.emulator import MODELS, message

READ_OPTIONS = (
    ReadOptions(),
    ReadOptions(timezone=parse_zone("Pacific/Auckland")),
    ReadOptions(
        timezone=parse_zone("UTC-5"), starts={"": datetime(2024, 1, 1)}, date_order="mdy", sensor="s"
    ),
    ReadOptions(time_columns=("1", "2"), sensor_column="3", value_columns=("4",), span=(1e9, 2e9)),
)
COLUMN_MAPS: tuple[dict[str, int | str], ...] = ({}, {"pm25": 2, "id": 1}, {"pm25": "dust", "time": "t"})
EDGES = (*range(-2, 40), 255, 256, 1440, 65535, 2**29, 2**30 - 1, 1 - 2**30, 2**31 - 1, -(2**31))
SD = "20;5;7;7;5;7;7;0;29655;24;69;24.64;44.10;90549;ODINSD0075;2000/01/01;00:0{}:00"
FILES = (
    "Title\ntime,a,b,Temp\n2024-04-07 02:00,1.5,NA,3\n2024-04-07 02:30,2,-999,3\n2024-04-07 02:00,16973,,4\n",
    'Date;Time;sensor;PM2.5\n01/02/24;11:00 PM;"a";1,234\n02/02/24;12:00 AM;b;1.234,5\nDate;Time;x\n',
    "year,month,day,hour,site,parameter,value\n2013,3,1,0,a,pm25,4\n2013,3,1,1,a,no2,4\n",
    "UTCDateTime,mac_address,pm2_5_atm,pm2_5_atm_b,gas\n2022/07/01T00:01:21z,0:1,6.1,7\x1a\n",
    f"time,sensor,hex\n1601219770,a,{message('pms3003', 7, 0, '').hex()}\n43420.5,a,\n16 Nov 2018,a,\n",
    '{"PM2.5":7,"recordtime":"2018/11/16;13:14:59"}\n{"time":1700000000.5,"sensor":"a","pm25":null}\n',
    "\n".join(
        [SD.format(0), SD.format(1) + ";2018/11/16;13:16:34", SD.format(2), SD.format(0), SD.format(1)]
    ),
    'odin-capture 1 {"sensor": "a", "protocol": "auto", "columns": {}}\n1800000000.250 -\n'
    f"1800000001.250 {message('pms5003', 7, 0, '').hex()}\n",
)


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: Callable[[], list[bytes]]


def decoders(data: bytes) -> None:
    """The first byte picks the column mapping and the size of the pieces, which must make no difference."""
    choice, stream = (data or b"\0")[0], data[1:]
    size, columns = choice // 4 + 1, COLUMN_MAPS[choice % len(COLUMN_MAPS)]
    for protocol in ("auto", "plantower", "odin"):
        decoder = Decoder(protocol, columns)
        readings = [r for at in range(0, len(stream), size) for r in decoder.feed(stream[at : at + size])]
        assert protocol == "auto" or readings == Decoder(protocol, columns).feed(stream)


def decoder_seeds() -> list[bytes]:
    streams = [message(model, 12, 1_700_000_000, "unit") * 2 for model in MODELS]
    return [bytes([choice]) + stream for choice in (0, 61, 254) for stream in [*streams, FILES[1].encode()]]


def files(data: bytes) -> None:
    """The first byte picks the options. The rest is a file, which is taken as far as the grid."""
    with tempfile.NamedTemporaryFile() as file, contextlib.suppress(UserError):
        file.write(data[1:])
        file.flush()
        options = READ_OPTIONS[(data or b"\0")[0] % len(READ_OPTIONS)]
        with read_files(list_files([Path(file.name)]), options) as recording:
            assert widest_step(recording, 60) % 60 == 0
            chunks = list(
                all_steps(recording, list(recording.spans()), find_step(recording), 3, {}, raw=True)
            )
            assert any((chunk.readings != MISSING).any() for chunk in chunks)


def file_seeds() -> list[bytes]:
    return [bytes([choice]) + text.encode() for choice in range(len(READ_OPTIONS)) for text in FILES]


def checkpoints(data: bytes) -> None:
    """The first byte picks a checkpoint, which is too large to mutate blindly. The rest is changes to it."""
    originals = saved_learners()
    original = originals[(data or b"\0")[0] % len(originals)]
    body = bytearray(original[:-4])
    for at in range(1, len(data) - 3, 4):
        # A change is a position of two bytes, a byte to write there, and what else to do.
        position, value, action = int.from_bytes(data[at : at + 2]), data[at + 2], data[at + 3]
        position = (position * 4 + action % 4) % (len(body) + 1)
        if action >= 252:
            del body[position : position + value]
        elif action >= 128:  # a whole number, small or at the limit
            body[position : position + 4] = EDGES[value % len(EDGES)].to_bytes(4, "little", signed=True)
        else:
            body[position : position + 1] = [value]
    load_and_run(bytes(body) + zlib.crc32(body).to_bytes(4, "little"))


def load_and_run(checkpoint: bytes) -> None:
    """What loads must also go on learning, and save again."""
    for kind in (Network, Classifier):
        try:
            learner = kind.load(checkpoint)
        except CheckpointError:
            continue
        exercise(learner, 12)
        kind.load(learner.save())


def exercise(learner: Network | Classifier, steps: int) -> None:
    """Rows whose pattern turns over now and then, so that models drift and return."""
    for step in range(steps):
        level, turned = 50 + step * 37 % 400, step // 150 % 2
        if isinstance(learner, Network):
            readings = [level * (1 + 4 * turned * (n == 0)) for n in range(len(learner.names))]
            learner.step(
                array("i", [MISSING if step % 7 == n else r for n, r in enumerate(readings)]), step % 1440
            )
        else:
            row = [level, "ab"[step % 2], None, *[0] * learner.features][: learner.features]
            learner.learn_one(row, ((level > 250) ^ turned) % learner.classes)
    learner.take_events()
    if isinstance(learner, Network):
        for name in learner.names:
            learner.describe(name)


@functools.cache
def saved_learners() -> list[bytes]:
    small = Options(neighbours=2, models=2, leaves=3, window=16, alternatives=1)
    learners: list[Network | Classifier] = [Network("ab", small.replace(method=method)) for method in METHODS]
    learners += [Classifier(2, 2, small.replace(detector=detector)) for detector in DETECTORS]
    for learner in learners:
        exercise(learner, 920)
    return [learner.save() for learner in learners]


def checkpoint_seeds() -> list[bytes]:
    return [bytes([choice, 0, 9, 1, 0] * 2) for choice in range(len(saved_learners()))]


TARGETS = {
    "decoders": Target(decoders, decoder_seeds),
    "files": Target(files, file_seeds),
    "checkpoints": Target(checkpoints, checkpoint_seeds),
}
