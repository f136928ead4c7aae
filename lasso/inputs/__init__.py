"""The edge: users' arrays, frames and files, checked once and turned into numbers."""
