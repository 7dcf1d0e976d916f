"""The measurements behind `gspped bench`."""
