"""Bytes to readings: decoders for Plantower and ODIN sensors, serial ports, and an emulator."""
