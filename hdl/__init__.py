"""Amaranth components. They know no board."""
