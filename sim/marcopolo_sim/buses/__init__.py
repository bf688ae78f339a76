"""Whatever talks to the core over a bus: the serial driver, a simulated board, and the bus benches."""
