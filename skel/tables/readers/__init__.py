"""A reader for each format: `read(path, options, schema)` gives the columns by name."""
