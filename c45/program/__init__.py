"""C4.5 as skeleton programs: sort, grow, prune."""
