"""How good a test each column offers at a node: by cuts, by levels or by groups of levels."""
