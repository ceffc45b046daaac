"""One module per `odin-agent` command, each with `add_arguments(parser)` and `run(args)`."""
