"""The boards that gspped runs on, the top level that they share, and the tool flow."""
