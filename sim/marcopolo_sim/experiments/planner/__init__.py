"""What the planner earns, beside the oracle and the other learners."""
