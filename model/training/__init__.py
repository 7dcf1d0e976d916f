"""From labelled masks to a model, and the model's file."""
