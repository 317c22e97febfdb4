"""Harken: a desktop voice assistant that runs entirely on the local machine."""

import os

# Libraries read these variables at import time, so every process sets them before any other import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# The matrices are small: idle BLAS threads would only busy-wait on cores that the engines need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
