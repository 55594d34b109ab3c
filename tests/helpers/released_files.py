"""Archives of files that released commits wrote. They must never be regenerated."""

import tarfile
from pathlib import Path

RELEASED_DIRECTORY = Path(__file__).parents[1] / "released"


def extract_released_files(format_version, output_directory):
    """Format 1 was written by commit cc58ed7, and format 2 by 1c2e40e."""
    with tarfile.open(RELEASED_DIRECTORY / f"format{format_version}.tar.xz") as archive:
        archive.extractall(output_directory, filter="data")
    return output_directory
