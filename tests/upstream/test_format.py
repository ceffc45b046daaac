"""Bundles, receipts and key files, without a hub."""

import json
import subprocess
import sys
import zlib
from array import array
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.errors import UserError
from agent.store import ABSENT, NO_ROW, ROW_FLAGS, Block, Entry
from agent.upstream import folder, limits
from agent.upstream.decode import decode
from agent.upstream.encode import encode
from agent.upstream.envelope import FormatError, Kind, SignatureError, TooLargeError, seal, unseal
from agent.upstream.keys import Key, install_key, load_key, read_key, write_key
from agent.upstream.messages import (
    COVER,
    Age,
    Bundle,
    Cover,
    Health,
    Snapshot,
    Status,
    read_receipt,
    receipt_for,
)

KEY = Key("Ōtautahi roof", bytes(range(32)))
RANGE = Cover(b"s" * 16, b"t" * 8, 0, 100)
INT32 = 2**31 - 1
SAMPLE = Bundle(
    RANGE,
    [
        Block(
            7,
            ("a", "b"),
            array("q", [60, 120]),
            array("i", [95, 1, 1, -1, -1, 0, 0, 80, 0, 2, 60, 110, 3, 4] * 2),
            {"pm10": array("i", [120, ABSENT, 90, ABSENT])},
            array("q", [1, 2]),
        )
    ],
    [Entry(120, 60, "b", "repair", 2, 3, "false_positive", 7, 3)],
    Status(
        150, "0.1.0", 60, 0, [Health("a", "ok", 140, -43.3, 172.6, 9, 91), Health("b", "silent", *[None] * 5)]
    ),
    Snapshot(120, 2, b"models"),
)
# SAMPLE as the first release wrote it. Every later one must read it.
FORMAT_1 = bytes.fromhex(
    "4f44494e0142acdcf53a0d0100000ec58c7461757461686920726f6f66737373737373737373737373737373737474747474"
    "74747400000000000000006400000000000000848f610bc2201086bff733eef36ddcb9daa8bf22122e1693d91cd30511fdf7"
    "d458f4a108519ff30edff7bd436bdd69f07090b241091a105a50286bc29ae2cdc8f184e9c204b92c1829afef58fce0bfd34a"
    "2984def8e0e65b72c382b28da49e1dc1dc4ddacc0945dc557a3a6bebbbe3e4bc09e6daa556935bf12b1f7458522ede110295"
    "5c12c448514a7ec4043744f4c67663c8f908c7c5da48c5b62aabb5e04694f55aecdfc02fca72a39e7cef42121484423d364f"
    "000000ffff05c1a11180301405b0bc2f7a5d028daf2de3500787603f6623f96c4a9442b22339d0d0258c793fe7bade1fc05b"
    "eff19db108bdd93104bd0726e5da07b2974a305fa948afaa5c0a00ff1a9e"
)

amounts = st.integers(0, 2000) | st.integers(0, INT32)
cells = st.just(-1) | amounts
rows = st.just([NO_ROW] * 7) | st.tuples(
    amounts, st.integers(-1, 5), st.integers(0, 2), cells, cells, cells, st.integers(0, len(ROW_FLAGS) - 1)
)
values = st.just(ABSENT) | st.integers(-400, 400) | st.integers(-INT32 - 1, INT32)
names = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), min_size=1, max_size=5)
junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner, max_size=1),
    max_leaves=4,
)


@st.composite
def blocks(draw):
    sensors = draw(st.lists(names, min_size=1, max_size=3, unique=True))
    times = sorted(draw(st.sets(st.integers(-(10**9), 10**10), min_size=1, max_size=5)))
    count = len(sensors) * len(times)
    results = array("i", [cell for _ in range(count) for cell in draw(rows)])
    kinds = draw(st.sets(st.sampled_from(["raw", "pm1", "pm1_cf1", "temperature", "later"])))
    others = {kind: array("i", [draw(values) for _ in range(count)]) for kind in sorted(kinds)}
    return Block(5, tuple(sensors), array("q", times), results, others, array("q", range(1, len(times) + 1)))


def opened():
    header, _, planes = zlib.decompress(unseal(FORMAT_1, Kind.BUNDLE, KEY)[COVER.size :], -15).partition(
        b"\n"
    )
    return json.loads(header), planes


def signed(header, planes=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return seal(Kind.BUNDLE, COVER.pack(*RANGE) + zlib.compress(text + b"\n" + planes, 1, -15), KEY)


def test_the_first_format_is_read():
    assert decode(FORMAT_1, KEY) == SAMPLE == decode(encode(SAMPLE, KEY), KEY)


@given(st.lists(blocks(), max_size=3))
def test_any_blocks_come_back(made):
    assert decode(encode(Bundle(RANGE, made), KEY), KEY).blocks == made


def test_no_changed_or_cut_bundle_is_read():
    for at in range(len(FORMAT_1)):
        for damaged in (FORMAT_1[:at], FORMAT_1[:at] + bytes([FORMAT_1[at] ^ 1]) + FORMAT_1[at + 1 :]):
            with pytest.raises(FormatError):
                decode(damaged, KEY)


def test_the_signature_is_checked_before_anything_is_inflated():
    bomb = signed(b"{}", bytes(limits.MAX_INFLATED))
    with pytest.raises(SignatureError):
        decode(bomb[:-1] + bytes([bomb[-1] ^ 1]), KEY)
    with pytest.raises(TooLargeError, match="inflates"):
        decode(bomb, KEY)


def test_constant_planes_cannot_stand_for_endless_rows():
    block = [1, [str(n) for n in range(1000)], [1] * 1000, [1] * 1000, [], [0] * 35]
    with pytest.raises(TooLargeError, match="1,000,000 rows"):
        decode(signed({"blocks": [block]}), KEY)


def test_a_later_format_is_named():
    with pytest.raises(FormatError, match="later release"):
        decode(FORMAT_1[:4] + b"\2" + FORMAT_1[5:], KEY)


@settings(max_examples=500)
@given(st.lists(st.integers(0, 1000), min_size=4, max_size=4), st.integers(0, 4), junk)
def test_a_signed_but_malformed_header_is_refused_or_sound(path, depth, value):
    header, planes = opened()
    parent, place = header, sorted(header)[sum(path) % len(header)]
    for choice in path[:depth]:
        if isinstance(parent[place], list) and parent[place]:
            parent, place = parent[place], choice % len(parent[place])
    parent[place] = value
    with suppress(FormatError):
        bundle = decode(signed(header, planes), KEY)
        assert decode(encode(bundle, KEY), KEY) == bundle


@pytest.mark.parametrize(
    ("column", "value"), [(0, -1), (1, 6), (2, 3), (3, -2), (6, -1), (6, len(ROW_FLAGS))]
)
def test_impossible_cells_are_refused(column, value):
    block = SAMPLE.blocks[0].part(0, 2)
    block.results[column] = value
    with pytest.raises(FormatError, match="malformed"):
        decode(encode(Bundle(RANGE, [block]), KEY), KEY)


def test_names_that_no_database_holds_are_spelled_out():
    block = SAMPLE.blocks[0].part(0, 2)
    block.names = ("a\0\udcff", "b" * 5000)
    odd, long = decode(encode(Bundle(RANGE, [block]), KEY), KEY).blocks[0].names
    assert (odd, len(long)) == (r"a\x00\udcff", limits.LONGEST_NAME)


def test_a_receipt_names_its_bundle_and_needs_the_key():
    receipt = receipt_for(FORMAT_1, KEY)
    assert read_receipt(receipt, KEY) == (RANGE, FORMAT_1[-32:])
    with pytest.raises(SignatureError):
        read_receipt(receipt, Key(KEY.gateway, bytes(32)))
    with pytest.raises(FormatError, match="not a receipt"):
        read_receipt(FORMAT_1, KEY)


def test_which_snapshot_a_hub_keeps():
    kept = Age(b"old", upto=9000, time=500, steps=8000)
    assert Age(b"old", 9001, 100, 8001).replaces(kept)  # the clock was put back
    assert not Age(b"old", 8000, 400, 7000).replaces(kept)  # a stick that came late
    assert not Age(b"new", 10, 600, 5).replaces(kept)  # a blank card, before `restore`
    assert Age(b"new", 10, 600, 8005).replaces(kept)
    assert Age(b"old", 3000, 600, 2900).replaces(kept)  # a card from an older image


@pytest.mark.parametrize("name", ["CON", "a/b:c*?", "..", "屋顶", "x" * 60])
def test_file_names_suit_any_stick(name):
    made = folder.file_name(seal(Kind.BUNDLE, b"", Key(name, KEY.secret)), Kind.BUNDLE)
    assert made.removesuffix(".bundle").replace("-", "").isalnum() and made.isascii() and made.islower()
    assert len(made) < 50


def test_key_files_are_private(tmp_path):
    write_key(tmp_path / "made.key", KEY)
    with pytest.raises(UserError, match="exists"):
        write_key(tmp_path / "made.key", KEY)
    install_key(tmp_path, read_key(tmp_path / "made.key"))
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
    (tmp_path / "gateway.key").chmod(0o644)
    assert load_key(tmp_path) == KEY
    assert (tmp_path / "gateway.key").stat().st_mode & 0o777 == 0o600
    assert "secret" not in repr(KEY)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_key_file_survives_a_windows_editor(tmp_path, encoding):
    write_key(path := tmp_path / "key", KEY)
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert read_key(path) == KEY


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"format": 1, "gateway": "a", "secret": "abcd"}', "[" * 9999]
)
def test_a_bad_key_file_is_named_and_not_quoted(tmp_path, text):
    (tmp_path / "key").write_text(text)
    with pytest.raises(UserError, match="not a gateway's key") as error:
        read_key(tmp_path / "key")
    assert "abcd" not in str(error.value)


@pytest.mark.parametrize(
    ("module", "unwanted"), [("commands.run", "{'ssl', 'numpy', 'paho'}"), ("upstream.worker", "{'numpy'}")]
)
def test_the_gateway_stays_light(module, unwanted):
    program = f"import sys, agent.{module}; print(sorted({unwanted} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
