"""The ULX3S platform, its top level and the toolchain flow."""
