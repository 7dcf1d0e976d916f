"""A camera on the bench: its real top level among a sensor, a flash chip and a monitor."""
