"""Built-in skills, one per module or package."""
