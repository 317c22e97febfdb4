"""English grammars, lexicons and formatting."""
