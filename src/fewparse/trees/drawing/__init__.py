"""Pictures of trees: for the terminal, as SVG, and as a web page."""
