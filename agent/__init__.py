"""The gateway: reads PM2.5 sensors, infers the values of the broken ones, and stores the results."""

__version__ = "0.1.0"
