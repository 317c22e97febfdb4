"""The trainer process: `python -m assistant.training.trainer RUN_DIRECTORY`, alone or under `accelerate launch`."""
