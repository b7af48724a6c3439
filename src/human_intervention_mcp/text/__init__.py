"""Readers for text that people and programs produce. They know nothing of forms."""
