"""Fault-injection tests against the real program."""
