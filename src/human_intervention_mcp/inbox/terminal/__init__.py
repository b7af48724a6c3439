"""The terminal inbox. It answers through each request's page, as a browser would."""
