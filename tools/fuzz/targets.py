"""What the fuzzer feeds, and the inputs it starts from. A target may refuse its input but never crash."""

import contextlib
import tempfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from agent.batch.steps import all_steps, find_step, widest_step
from agent.core import MISSING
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


TARGETS = {"decoders": Target(decoders, decoder_seeds), "files": Target(files, file_seeds)}
