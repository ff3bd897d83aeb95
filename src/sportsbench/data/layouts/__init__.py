"""One module for each family of layouts. `detection` selects among them; see docs/layouts.md."""
