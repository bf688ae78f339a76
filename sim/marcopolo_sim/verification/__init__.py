"""What `marcopolo verify` runs: proofs, properties of the model, coverage, mutation, soak and other tools."""
