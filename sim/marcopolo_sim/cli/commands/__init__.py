"""One module for each command. They import heavy libraries late, to keep `--help` quick."""
