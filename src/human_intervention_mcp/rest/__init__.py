"""The REST API of `serve-http`."""
