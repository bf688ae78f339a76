"""Whatever runs the model and the circuit: commands, co-simulation, flows and reports."""
