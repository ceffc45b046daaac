"""The process that `run` starts for each sync. It prints one line of JSON: the arguments of `Outcome`."""

import json
import os
import sys
from pathlib import Path

from agent import settings
from agent.errors import UserError
from agent.live.clock import SystemClock
from agent.upstream.online import Sync
from agent.upstream.schedule import WORK_SECONDS, Outcome


def attempt(directory: Path) -> Outcome:
    try:
        return Outcome(done=Sync(directory, settings.load(directory), SystemClock()).run(WORK_SECONDS))
    except (UserError, OSError) as error:
        return Outcome(problem=str(error)[:1000], retry_after=getattr(error, "retry_after", 0))


if __name__ == "__main__":
    os.nice(10)
    print(json.dumps(attempt(Path(sys.argv[1]))))
