"""The learners as synthesizable circuits, in Amaranth."""
