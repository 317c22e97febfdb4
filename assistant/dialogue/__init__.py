"""Dialogue state and policy, shared by every skill. All side effects go through an `ActionExecutor`."""
