"""The fixed-point golden model, which specifies the hardware, and the training."""
