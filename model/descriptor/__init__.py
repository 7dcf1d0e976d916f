"""From a mask to its descriptor, one stage a file. `chain` puts the stages in order."""
