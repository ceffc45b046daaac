"""The hub over HTTP: the gateways' routes, the JSON API and the pages."""
