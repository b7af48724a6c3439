"""The browser page: the only part that knows HTML."""
