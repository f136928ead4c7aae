"""Rule sets, drawn from a tree in the manner of C4.5rules."""
