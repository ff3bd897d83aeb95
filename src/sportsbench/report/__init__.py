"""One document, rendered as HTML, Markdown and LaTeX."""
