"""The programs that run this server: how to register with each, and how to check that."""
