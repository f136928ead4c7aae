"""Trees as DOT, SVG and matplotlib figures. None needs Graphviz to be installed."""
