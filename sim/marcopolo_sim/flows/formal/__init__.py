"""Proofs about the circuits, by model checking."""
