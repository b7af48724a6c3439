"""An open request, and the registry of a process's requests."""
