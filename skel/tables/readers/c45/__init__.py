"""C4.5's `.names`, `.data` and `.test` files."""
