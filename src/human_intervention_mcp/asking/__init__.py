"""Put a form to a person and wait. Every way in goes through here."""
