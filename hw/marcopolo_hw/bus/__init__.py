"""The register map, and the Wishbone, AXI4-Lite and UART front ends that reach it."""

BUSES = ("stream", "wishbone", "axi-lite", "uart")
