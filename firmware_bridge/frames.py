"""Finds Plantower frames in a stream of bytes.

This file also runs on MicroPython, where nothing is allocated from byte in to values out. So it
imports nothing, and the caller reads the values from attributes:

>>> frames = FrameDecoder()
>>> for byte in bytes.fromhex("ff 424d0014 005a00810090 003c00550060 000000000051 0350"):
...     if frames.push(byte):
...         print(frames.pm25, frames.pm25_cf1)
85 129

A frame is 42 4D, a length word, big-endian words, then the sum of all earlier bytes. The decoder
never commits to a header: it marks where each header says its frame will end, and checks the sum
when it gets there. So a damaged frame cannot swallow or delay a good one that starts inside it.
"""

SLEEP = b"\x42\x4d\xe4\x00\x00\x01\x73"
WAKE = b"\x42\x4d\xe4\x00\x01\x01\x74"

# Values of the length word.
REPLY = 4  # the answer to a command
PMS3003 = 20
PMS5003 = 28  # also the PMS7003 and PMS5003T
PMS5003ST = 36
LENGTHS = (REPLY, PMS3003, PMS5003, PMS5003ST)

RING = 63  # mask for a ring of 64 bytes; the longest frame has 40
COUNTER = 0x1FFFFFFF  # counts wrap here, because a 32-bit board allocates integers from 2**30 up


class FrameDecoder:
    def __init__(self) -> None:
        self.length = 0  # the length word of the latest frame
        self.pm1 = self.pm25 = self.pm10 = 0  # atmospheric values, µg/m³
        self.pm1_cf1 = self.pm25_cf1 = self.pm10_cf1 = 0
        self.good = 0
        self.damaged = 0
        self._ring = bytearray(RING + 1)
        self._ends = bytearray(RING + 1)  # a header's length word, at the place where its frame should end
        self._at = 0  # index of the newest byte
        self._start = 0  # index of the latest frame's first data word
        self._run = 0  # bytes since the latest frame, counted up to RING
        self._in_step = False  # no damage has been counted since the latest frame

    def push(self, byte: int) -> bool:
        """Take one byte. True when it completes a data frame, whose values are then in the attributes."""
        at = self._at = (self._at + 1) & RING
        self._ring[at] = byte
        if self._run < RING:
            self._run += 1
        if self._ring[(at - 2) & RING] == 0x4D and byte in LENGTHS and self._starts(0, byte):
            self._ends[(at + byte) & RING] = byte
        promised = self._ends[at]
        if not promised:
            return False
        self._ends[at] = 0
        if self._accept(PMS5003) or self._accept(PMS3003) or self._accept(PMS5003ST):
            return True
        # A header from before the latest frame was counted when that frame arrived.
        if not self._accept(REPLY) and self._run > promised:
            self.damaged = (self.damaged + 1) & COUNTER
            self._in_step = False
        return False

    def scan(self, data: bytes, start: int) -> int:
        """Push `data` from `start` until a frame is complete. Returns the index after it, or -1."""
        for index in range(start, len(data)):
            if self.push(data[index]):
                return index + 1
        return -1

    def word(self, index: int) -> int:
        """A data word of the frame just completed; word 0 is PM1 at CF=1. Valid until the next push."""
        at = self._start + 2 * index
        return self._ring[at & RING] << 8 | self._ring[(at + 1) & RING]

    def _back(self, distance: int) -> int:
        return self._ring[(self._at - distance) & RING]

    def _starts(self, distance: int, length: int) -> bool:
        """Whether a header with this length word ended `distance` bytes ago."""
        return (
            self._back(distance) == length
            and self._back(distance + 1) == 0
            and self._back(distance + 2) == 0x4D
            and self._back(distance + 3) == 0x42
        )

    def _accept(self, length: int) -> bool:
        """Take the frame of this length that ends at the newest byte, if there is one."""
        if not self._starts(length, length):
            return False
        total = 0
        for distance in range(2, length + 4):
            total += self._back(distance)
        if total != self._back(1) << 8 | self._back(0):
            return False
        if self._in_step and self._run > length + 4:  # bytes between two frames that belong to neither
            self.damaged = (self.damaged + 1) & COUNTER
        self._run = 0
        self._in_step = True
        if length != REPLY:
            self._unpack(length)
        return True

    def _unpack(self, length: int) -> None:
        self.good = (self.good + 1) & COUNTER
        self.length = length
        self._start = (self._at - length + 1) & RING
        self.pm1_cf1 = self.word(0)
        self.pm25_cf1 = self.word(1)
        self.pm10_cf1 = self.word(2)
        self.pm1 = self.word(3)
        self.pm25 = self.word(4)
        self.pm10 = self.word(5)
