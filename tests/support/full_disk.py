"""Full-disk simulation."""

import resource
from contextlib import contextmanager


@contextmanager
def simulate_full_disk():
    """Make file writes fail in every thread of this process, by setting RLIMIT_FSIZE to 0."""
    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, original_limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)
