"""Results, readings and history as CSV or JSON Lines.

`tables` says which columns each has, `cells` turns columns into text, and `destination` puts the file in
place. `selection` is what the `export` of a gateway and that of a hub share.
"""

from agent.output.cells import Array, csv_text, iso_times
from agent.output.destination import check_output, whole_file

__all__ = ["Array", "check_output", "csv_text", "iso_times", "whole_file"]
