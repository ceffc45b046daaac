"""Recorded files to readings.

`listing` finds the files. `formats` tells which cells are the time, the sensor and the reading (with `text`,
`tables`, `header`, `sample`, `layout` and `headings`). `reader` turns them into numbers (`times`,
`date_order`, `numbers`). `places` notices two sensors under one name. `odin_rows` puts an ODIN's clock right
(`clocks`). `recording` brings everything to UTC (`zones`) and into time order (`spool`).
"""

from agent.files.listing import list_files
from agent.files.model import ReadOptions, Report
from agent.files.reader import read_files
from agent.files.recording import Recording

__all__ = ["ReadOptions", "Recording", "Report", "list_files", "read_files"]
