"""A mock of a disk that becomes full."""

import errno
import os
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from unittest.mock import patch


@contextmanager
def simulate_full_disk(successful_write_count=0):
    """After `successful_write_count` calls, `Path.write_bytes` writes half and raises ENOSPC."""
    write_bytes, call_indices = Path.write_bytes, count()

    def write_until_full(path, content):
        if next(call_indices) < successful_write_count:
            return write_bytes(path, content)
        write_bytes(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with patch.object(Path, "write_bytes", write_until_full):
        yield
