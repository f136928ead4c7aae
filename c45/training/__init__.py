"""From a table and its labels to a fitted model: names become arrays here, once."""
