"""Hooks: a host's own questions, plans, permission prompts and stops, put on our pages."""
