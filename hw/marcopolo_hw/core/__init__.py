"""The cores and their parts. Each box of Ono's figure 1 is a file."""
