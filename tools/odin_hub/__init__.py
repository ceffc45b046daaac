"""The server that gateways upload to. Its parts are described in docs/hub.md."""
