"""Quinlan's C4.5, grown in parallel."""
