"""Settings: what exists (`settings`), how a value is read (`kinds`), and where from (`layers`)."""
