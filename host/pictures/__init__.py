"""From image and video files to the shapes in them."""
