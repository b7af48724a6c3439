"""Entry points, and the wiring that joins tools, pages and channels."""
