"""Methods that grow many trees from one sorted table."""
