"""Flows that take the circuit through outside tools."""
