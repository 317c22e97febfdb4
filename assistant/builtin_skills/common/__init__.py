"""Code shared by several built-in skills."""
