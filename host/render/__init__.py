"""Pictures and pages that show the answers to a person."""
