"""The front end that finds the objects in whole video frames, on the core's clock."""
