"""Models as SQL that SQLite, DuckDB and PostgreSQL all run."""
