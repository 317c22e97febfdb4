"""The resources for a user's language other than English, which the code calls the foreign language."""
