"""Amaranth components, one stage a file, each the twin of the model file of the same name."""
