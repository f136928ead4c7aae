"""The search for a fixed point, whatever the operator."""
