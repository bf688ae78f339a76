"""Designs for FPGA boards: the UART link, a stand-alone demo, and a RISC-V SoC."""
