"""The benches of the front end. Each has a `component` and its own cocotb tests."""
