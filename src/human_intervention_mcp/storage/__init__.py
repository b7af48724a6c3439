"""What is kept on disk, all of it private to the user."""
