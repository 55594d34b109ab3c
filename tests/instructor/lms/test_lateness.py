"""Reading lateness from a downloaded gradebook."""

import pytest

from tests.helpers.lms_export import (
    CANVAS_GRADEBOOK,
    GERMAN_WORKSHEET,
    JANE_RESULT,
    PARTICIPANTS,
    create_moodle_result,
    create_result,
)
from tests.helpers.lms_fakes import FakeMoodle


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ("Submitted for grading", False),
        ("Submitted for grading - Graded -  - ", False),
        ("Submitted for grading - Released - Extension granted until: Monday, 4 May", False),
        ("Submitted for grading - 2 days 3 hours late", True),
        ("Submitted for grading \N{EN DASH} 1 sec late - Graded", True),
        ("Submitted for grading - 2 days overdue", None),
        ("No submission - Assignment is overdue by: 2 days", None),
        ("Draft (not submitted) - 5 mins late", None),
        ("Zur Bewertung abgegeben - 2 Tage zu spät", None),
        ("", None),
    ],
)
def test_lateness_is_read_only_from_a_known_status(exporter, status, expected):
    lms = FakeMoodle(PARTICIPANTS)
    lms.statuses[12] = status
    results = [create_moodle_result("Jane Doe_12", None), create_result("unknown", 1)]
    assert exporter.read_lateness(lms.download_gradebook(), results) == (
        {} if expected is None else {"Jane Doe_12": expected}
    )


def test_team_lateness_is_read_only_if_its_rows_agree(exporter):
    lms = FakeMoodle(
        PARTICIPANTS, groups={16: ("A", [12, 13]), 12: ("B", [14, 15]), 13: ("C", [16])}
    )
    lms.statuses = dict.fromkeys([12, 13, 14], "Submitted for grading - 1 day late")
    teams = [create_moodle_result(team, 1) for team in ("A_16", "B_12", "C_13")]
    assert exporter.read_lateness(lms.download_gradebook(), teams) == {"A_16": True, "C_13": False}


@pytest.mark.parametrize("download", [CANVAS_GRADEBOOK, GERMAN_WORKSHEET])
def test_gradebook_without_an_english_status_gives_no_lateness(exporter, download):
    assert (
        exporter.read_lateness(download, [JANE_RESULT, create_moodle_result("Jane Doe_12", 1)])
        == {}
    )
