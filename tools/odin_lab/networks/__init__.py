"""Sensor networks: hide readings, have each method estimate them, and score the estimates."""
