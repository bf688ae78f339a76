"""The C driver and the RISC-V demo, as package data."""
