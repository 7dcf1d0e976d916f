"""The front end that finds the objects in whole video frames. docs/frames.md describes it."""
