"""Addresses, and the HTTP server that runs inside our own event loop."""
