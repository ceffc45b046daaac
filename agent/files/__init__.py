"""Recorded files to readings.

formats -> text, tables, layout, headings    which cells are the time, the sensor and the reading
reader -> times, date_order, numbers         cells to numbers
recording -> zones, clocks, spool            true times, in order
"""

from agent.files.model import ReadOptions, Report
from agent.files.reader import list_files, read_files
from agent.files.recording import Recording

__all__ = ["ReadOptions", "Recording", "Report", "list_files", "read_files"]
