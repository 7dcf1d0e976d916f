"""An FPGA shape recogniser."""
