"""From columns of text cells to numbers, dates and categories, for the readers of every format."""
