"""What runs on the computer of the user: images, devices and the command line."""
