import argparse
import os
import threading

import pytest

from firmware_bridge.emulator import Wire


class System:
    """A made-up root folder whose serial devices are real pseudo-terminals."""

    def __init__(self, root):
        self.root = root
        self.dir = root / "var/lib/odin-agent"
        self.talkers = {}
        self.stop = threading.Event()
        self.thread = threading.Thread(target=self._talk)
        for folder in ("dev/serial/by-id", "dev/serial/by-path", "etc/systemd/system", "run/systemd/system"):
            (root / folder).mkdir(parents=True)
        self.write("etc/passwd", "root:x:0:0::/root:/bin/sh\n")

    def write(self, path, text=""):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def plug(self, name, says=b"", by_id=None, by_path=None):
        """`says` is sent over and over; it may be a function of the wire."""
        wire = Wire(self.root / "dev" / name)
        for folder, link in (("by-id", by_id), ("by-path", by_path)):
            if link:
                (self.root / "dev/serial" / folder / link).symlink_to(f"../../{name}")
        self.talkers[wire] = says
        return wire

    def settings(self, text):
        self.write("var/lib/odin-agent/odin-agent.toml", text)

    def run(self, command, *arguments, **options):
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        args = parser.parse_args(["--dir", str(self.dir), *map(os.fspath, arguments)])
        return command.run(args, self.root, **options)

    def _talk(self):
        while not self.stop.wait(0.02):
            for wire, says in list(self.talkers.items()):
                wire.send(says(wire) if callable(says) else says)


@pytest.fixture
def system(tmp_path):
    system = System(tmp_path)
    system.thread.start()
    yield system
    system.stop.set()
    system.thread.join()
    for wire in system.talkers:
        wire.unplug()
