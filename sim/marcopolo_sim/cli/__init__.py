"""The `marcopolo` program."""
