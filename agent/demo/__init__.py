"""The demo: `stage` runs the emulated town and the agent, and `story` tells what happens."""
