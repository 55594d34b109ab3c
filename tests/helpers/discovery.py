"""Read a directory or zip of submissions as `cs231n grade` does."""

from cs231n.instructor.lms.supported import parse_lms_file_names
from cs231n.instructor.submissions.archives import read_files
from cs231n.instructor.submissions.discovery import open_submissions


def open_class(registry, source):
    return open_submissions(registry, source, parse_lms_file_names)


def list_students(registry, source):
    """Return the LMS id, the lateness and the sorted file names of each student."""
    with open_class(registry, source) as submissions:
        return {
            s.student: (s.lms_id, s.is_late, sorted(f.path.name for f in read_files(s.entries)))
            for s in submissions
        }
