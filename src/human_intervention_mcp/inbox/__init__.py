"""Places that list the open requests of all the user's processes."""
