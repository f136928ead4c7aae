"""What there is to minimise: smooth functions, sets, and their proximal maps."""
