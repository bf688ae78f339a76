"""From Verilog to an FPGA: cell counts, placement, routing and speed."""
