"""Worlds to learn in: finite MDPs, mazes, and schedules that switch between them."""
