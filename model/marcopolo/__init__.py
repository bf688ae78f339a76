"""The golden model."""
