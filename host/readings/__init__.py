"""Propose many outlines, let the device name them all, and keep the best that do not overlap."""
