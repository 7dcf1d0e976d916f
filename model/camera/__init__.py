"""The camera that needs no computer: its sensor, its classes, and the rules that it follows."""
