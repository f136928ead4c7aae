"""A running program in the caller: a node for each stage, which pulls from the one before it."""
