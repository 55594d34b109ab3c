"""The HTTP status and the message for an exception."""

import errno

from cs231n.instructor.web.errors import describe_error


def test_programming_error_is_a_500_with_cause_and_remedy():
    status, message = describe_error(KeyError("total"))
    assert status == 500
    assert "KeyError: 'total'" in message
    assert "Restart" in message


def test_full_disk_is_a_503_with_a_remedy():
    status, message = describe_error(OSError(errno.ENOSPC, "No space left on device"))
    assert status == 503
    assert "Free some space" in message
