"""One module for each command of `odin-hub`."""
