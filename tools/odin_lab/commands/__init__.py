"""One module for each `odin-lab` command, with `add_arguments(parser)` and `run(args)`."""
