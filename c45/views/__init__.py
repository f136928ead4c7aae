"""Models for people and other programs: text, dicts, explanations, pictures, HTML and SQL."""
