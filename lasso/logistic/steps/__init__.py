"""The ways to find a step, and the choice among them."""
