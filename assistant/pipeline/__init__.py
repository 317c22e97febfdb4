"""Turn orchestration: event loop, turn runner and dialogue manager."""
