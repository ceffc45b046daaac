"""What a gateway does in the processes that test_chaos.py kills."""

import os
import signal

from agent.store import Store
from agent.upstream import online, stick
from gateway.rig import Rig


def act(work, arguments, statement):
    """In a process of its own, which is killed as the store comes to this SQL statement, if it does."""
    online.BUNDLE_ROWS, stick.BUNDLE_ROWS, sql, count = 700, 1100, Store.sql, iter(range(1, 10**9))

    def doomed(*query):
        if next(count) == statement:
            os.kill(os.getpid(), signal.SIGKILL)
        return sql(*query)

    Store.sql = doomed
    work(*arguments)


def record(directory, text, wall, names, readings, leap):
    rig = Rig(directory, text, wall - leap)
    rig.play(readings[:20], names)
    rig.clock.wall += leap
    rig.play(readings[20:], names)
    rig.agent.close()
