"""The circuit against the model, clock by clock."""
