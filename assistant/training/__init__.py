"""Tuning the local LLM on the user's feedback. Only the `trainer` package, a separate process, imports PyTorch."""
