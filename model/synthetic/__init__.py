"""Shapes, camera views and frames that the project draws itself."""
