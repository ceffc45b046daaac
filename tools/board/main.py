"""What the board runs at power-up. Name your sensors and their UARTs, and copy this file to it."""

import sys
import time

from machine import UART  # type: ignore[import-not-found]
from odin_board import Board  # type: ignore[import-not-found]

SENSORS = {"north": 1, "east": 2, "south": 3, "west": 4}  # name: UART number

board = Board(sys.stdout.buffer, time.ticks_ms())  # type: ignore[attr-defined]
for name, number in SENSORS.items():
    board.add(name, UART(number, 9600, timeout=0, rxbuf=512))
while True:
    board.turn(time.ticks_ms())  # type: ignore[attr-defined]
    time.sleep_ms(100)  # type: ignore[attr-defined]
