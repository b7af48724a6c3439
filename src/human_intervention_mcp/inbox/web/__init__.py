"""The web inbox. It owns no requests: it lists their records, and forwards to their own pages."""
