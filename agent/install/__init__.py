"""Setting a gateway up: the `service` that starts it, and the `checks` that show whether it can work."""
