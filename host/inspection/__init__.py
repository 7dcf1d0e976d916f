"""Each labelled object beside its taught picture, at full resolution."""
