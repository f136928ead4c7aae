"""A run of `skel.agents`: each agent, the ledger that they share, and the caller's side."""
