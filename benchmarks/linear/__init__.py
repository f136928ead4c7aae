"""Linear models, raced to one accuracy against peers that have an environment of their own."""
