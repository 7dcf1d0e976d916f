"""The comparator bank, which is the twin of `gspped.model.bank`."""
