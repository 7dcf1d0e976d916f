"""The descriptor, one stage a file, each the twin of the model's file of the same name."""
