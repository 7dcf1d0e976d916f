"""Simulation: the simulated board and the cocotb benches."""
