"""The picture on the monitor."""
