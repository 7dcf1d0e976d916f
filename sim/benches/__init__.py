"""cocotb benches, one for each component, named like it.

A bench has `component(config)`, which builds what is tested, and `traffic(stimuli)`, which yields
what goes in and what the model says must come out. `driver` plays that traffic.
"""
