"""Stands in for a board's hardware, around its real program: UARTs, the console and the clock."""

import time

import micropython

START = (1 << 30) - 200_000  # ticks_ms wraps at 2**30, a few minutes from here


class Rig:
    """The file `wire` holds, for each turn and sensor, a length byte and that many bytes from the UART."""

    def __init__(self):
        from odin_board import Board

        self.console = open("console", "wb")  # noqa: PTH123, SIM115 (MicroPython)
        self.board = Board(self.console, START)
        self.uarts = []

    def add(self, name):
        self.uarts.append(micropython.RingIO(256))
        self.board.add(name, self.uarts[-1])

    def play(self, ms_per_turn):
        now, size, data = START, bytearray(1), bytearray(255)
        with open("wire", "rb") as wire:  # noqa: PTH123
            micropython.heap_lock()
            while wire.readinto(size):
                for i in range(len(self.uarts)):
                    if i:
                        wire.readinto(size)
                    self.uarts[i].write(data, wire.readinto(data, size[0]))
                now = time.ticks_add(now, ms_per_turn)
                self.board.turn(now)
            micropython.heap_unlock()
        self.console.close()
