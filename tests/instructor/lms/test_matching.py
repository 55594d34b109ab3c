"""Results without an id from the gradebook's LMS are matched by name or login."""

import pytest

from tests.helpers.lms_export import OTHER_LMS_RESULTS, create_moodle_result, create_result
from tests.helpers.lms_fakes import FakeCanvas
from tests.helpers.submissions import read_csv_rows


@pytest.mark.parametrize("split_names", [False, True])
def test_plain_directories_are_matched_by_name_or_login(exporter, split_names):
    names = ["Doe, Jane", "Kim, Al", "Kim, Al", "Li, Bo", "Two, Ty", "राम"]
    lms = FakeCanvas(dict(enumerate(names, 1)), {"Linear": 100}, split_names)
    directories = ["jane_doe", "Al Kim", "login4", "ty-two", "login5", "रीमा", "???"]
    results = [create_result(directory, n) for n, directory in enumerate(directories)]
    report = exporter.write_grades(
        lms.download_gradebook(), [*results, create_moodle_result("Al Kim_2", 9)]
    )
    lms.upload_grades(exporter.upload_path)
    assert lms.grades["Linear"] == {1: 0, 4: 2}
    for expected_text in (
        "Al Kim: The submission matches several rows",
        "2 submissions (ty-two, login5)",
        "on Moodle",
    ):
        assert expected_text in report


def test_canvas_matches_results_from_other_lmss_by_name_or_login(exporter):
    lms = FakeCanvas({1: "Doe, Jane", 2: "Li, Bo", 3: "Kim, Al"}, {"Linear": 100})
    assert "octocat: The submission matches no row" in exporter.write_grades(
        lms.download_gradebook(), OTHER_LMS_RESULTS
    )
    lms.upload_grades(exporter.upload_path)
    assert lms.grades["Linear"] == {1: 1, 2: 2, 3: 3}


def test_moodle_matches_results_from_other_lmss_by_name_or_login(exporter):
    rows = ["Participant 7,Jane Doe,login1,,100", "Participant 1,Al Kim,ak,,100"]
    exporter.write_grades(
        "\n".join(["Identifier,Full name,Username,Grade,Maximum Grade", *rows]), OTHER_LMS_RESULTS
    )
    assert [row["Grade"] for row in read_csv_rows(exporter.upload_path)] == ["1", "3"]
