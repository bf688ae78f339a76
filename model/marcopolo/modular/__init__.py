"""Learners that keep one module for each environment."""
