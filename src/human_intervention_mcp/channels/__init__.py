"""Ways of getting a request to the person."""
