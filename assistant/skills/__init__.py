"""The public skill API (`api`), and the loading, execution and scheduling of skills."""
