"""MQTT: neighbours' readings in, results out. Needs the extra `mqtt`."""
