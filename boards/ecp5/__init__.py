"""The open tool flow for Lattice's ECP5, and the parts of the design that only an ECP5 has."""
