"""Miyazaki's MarcoPolo (1996) and its parts. Each box of the thesis is a file of the same name."""
