"""Following objects through a video: who is who, how many pass, and what they teach."""
