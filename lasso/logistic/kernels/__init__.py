"""The compiled work on one block of rows."""
