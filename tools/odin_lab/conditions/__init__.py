"""What the history of active models says about the weather and the time of day."""
