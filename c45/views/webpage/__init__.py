"""The HTML report, and the notebook's view of a tree. Neither loads anything from outside."""
