"""The camera around the core: its sensor, its buttons, its flash and its outputs."""
