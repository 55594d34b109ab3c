"""The grade upload and the feedback zip, as Canvas imports them."""

from copy import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cs231n._support.errors import CourseError
from tests.helpers.lms_export import (
    CANVAS_GRADEBOOK,
    JANE_RESULT,
    create_canvas_result,
    discover_results,
)
from tests.helpers.lms_fakes import FakeCanvas

USER_IDS = st.integers(1, 6)
FINAL_TOTALS = st.none() | st.integers(0, 100)
MANUAL_GRADES = st.dictionaries(
    st.tuples(st.sampled_from(["Quiz", "Linear"]), USER_IDS), st.integers(0, 5) | st.just("EX")
)


def test_upload_has_only_the_selected_assignment_and_its_changes_are_reported(exporter):
    final_totals = {"lee_33": 0, "ida_35": 70, "sam_36": 50, "sue_37": None, "zoë_32": 1}
    report = exporter.write_grades(
        CANVAS_GRADEBOOK,
        [JANE_RESULT, *(create_canvas_result(*pair) for pair in final_totals.items())],
        "linear",
    )
    assert exporter.upload_path.read_text("utf-8-sig").splitlines() == [
        "Student,ID,SIS User ID,Section,Linear (8)",
        '"Doe, Jane",31,007,A,46.5',
        "'=Lee,33,008,A,0",
        '"Same, Sam",36,011,A,25',
    ]
    assert report.splitlines()[:8] == [
        f'Wrote {exporter.upload_path}, with 3 grades under "Linear (8)", '
        "scaled from 100 to 50 points.",
        "Replaces these grades in Canvas (to keep one, delete its row):",
        "  =Lee: 40.00 becomes 0",
        "Not filled in:",
        "  zoë_32: The submission matches no row of the LMS gradebook. Enter its total from "
        "grades.csv in the LMS manually.",
        "  Absent, Al: no submission",
        "  Ill, Ida: excused (EX), which is not changed",
        "  sue_37: awaiting marks",
    ]


@given(st.dictionaries(USER_IDS, FINAL_TOTALS), MANUAL_GRADES, MANUAL_GRADES, st.booleans())
def test_import_changes_only_final_grades(exporter, final_totals, before, after, split_names):
    lms = FakeCanvas(dict.fromkeys(range(1, 7), "Kim, Al"), {"Quiz": 5, "Linear": 50}, split_names)
    for (title, user), grade in before.items():
        lms.grades[title][user] = grade
    exporter.write_grades(
        lms.download_gradebook(),
        [create_canvas_result(f"kimal_{n}", total) for n, total in final_totals.items()],
        "Linear",
    )
    for (title, user), grade in after.items():
        lms.grades[title][user] = grade
    lms.upload_grades(exporter.upload_path)
    posted = {
        ("Linear", user): total / 2
        for user, total in final_totals.items()
        if total is not None and before.get(("Linear", user)) != "EX"
    }
    actual = {(title, n): grade for title in lms.grades for n, grade in lms.grades[title].items()}
    assert actual == before | after | posted


def test_importing_a_complete_stale_gradebook_reverts_grades(exporter):
    lms = FakeCanvas({1: "Kim, Al"}, {"Quiz": 5})
    exporter.upload_path.write_text(lms.download_gradebook())
    lms.grades["Quiz"][1] = 4
    lms.upload_grades(exporter.upload_path)
    assert lms.grades == {"Quiz": {}}


@pytest.mark.parametrize("column", [None, "ID", "Current Score", "Essay", "("])
def test_column_option_must_select_one_assignment(exporter, column):
    with pytest.raises(CourseError, match=r'--column.*"Quiz \(7\)", "Linear \(8\)"'):
        exporter.write_grades(CANVAS_GRADEBOOK, [JANE_RESULT], column)
    assert not exporter.upload_path.exists()


@pytest.mark.parametrize(
    "rows, expected",
    [
        ("Mögliche Punkte;;;5.0E+01\nJane;31;A;", "46.5"),
        ("Points Possible;;;50,00\nJane;31.0;A;", "46,5"),
        ("Points Possible;;;50\nJane;31;A;1,5", "46,5"),
        ("Jane;31;A;\nPoints Possible;;;50\nAverage;;;7", "46.5"),
        ("Jane;31;A;", "93"),
        ("Al;;A;7\nJane;31;A;", "93"),
    ],
)
def test_scale_and_decimal_mark_follow_the_download(exporter, rows, expected):
    report = exporter.write_grades(f"Student;ID;Section;Linear (8)\n{rows}", [JANE_RESULT])
    assert exporter.upload_path.read_text("utf-8-sig").splitlines()[1:] == [f"Jane;31;A;{expected}"]
    assert ("not scaled" in report) == (expected == "93")


def test_bonus_is_kept_as_extra_credit(exporter):
    lms = FakeCanvas({12: "Doe, Jane"}, {"Linear": 50})
    report = exporter.write_grades(
        lms.download_gradebook(), [create_canvas_result("doejane_12", 104)]
    )
    lms.upload_grades(exporter.upload_path)
    assert lms.grades["Linear"] == {12: 52} and "extra credit:\n  Doe, Jane: 52\nIn" in report


def test_unassigned_student_gets_no_grade(exporter):
    lms = FakeCanvas({31: "Doe, Jane"}, {"Linear": 50})
    lms.grades["Linear"][31] = "N/A"
    report = exporter.write_grades(lms.download_gradebook(), [JANE_RESULT])
    assert "with 0 grades" in report and "Doe, Jane: N/A" in report


@pytest.mark.parametrize("others", [{}, {32: "Li, Bo"}])
def test_ungraded_students_cause_a_notice_about_add_partner(exporter, others):
    lms = FakeCanvas({31: "Doe, Jane"} | others, {"Linear": 50})
    assert ("--partner" in exporter.write_grades(lms.download_gradebook(), [JANE_RESULT])) == bool(
        others
    )


def test_only_final_pages_with_a_known_upload_are_delivered(exporter, registry, tmp_path):
    names = {2: "Doe, Jane", 31: "Müller_2", 32: "Slow, Sue", 33: "Partner, Pat", 34: "Old, Oz"}
    lms = FakeCanvas(names, {"Quiz": 5, "Linear": 50})
    file_names = [lms.submit_file(user, "1_2.html") for user in (2, 31, 32)]
    results = discover_results(registry, tmp_path, file_names, [0, 90, None])
    partner = replace(results[0], student_name="partnerpat_33", lms_id="33")
    report = exporter.write_feedback(
        lms.download_gradebook(), [*results, partner, create_canvas_result("oldoz_34", 70)]
    )
    assert lms.upload_feedback(exporter.zip_path) == {2: "doejane_2", 31: "müller_2_31"}
    for expected_text in (
        "2 feedback pages",
        "sue_32: awaiting marks",
        "pat_33.html",
        "oldoz_34.html",
    ):
        assert expected_text in report


@pytest.mark.parametrize("is_anonymous", [False, True])
@pytest.mark.parametrize(
    "extension",
    [
        "zip",
        "ZIP",
        "ipynb",
        "py",
        "tar",
        "tar.gz",
        "tar-1.gz",
        "tgz",
        "tar.xz",
        "pdf",
        "json",
        "md",
    ],
)
def test_feedback_has_the_format_of_the_students_upload(
    exporter, registry, tmp_path, extension, is_anonymous
):
    lms = FakeCanvas({31: "Doe, Jane"}, {"Linear": 50})
    file_name = lms.submit_file(31, f"hw.{extension}", is_anonymous)
    results = discover_results(registry, tmp_path, [file_name], [90])
    exporter.write_feedback(lms.download_gradebook(), results)
    assert results[0].student_name in lms.upload_feedback(exporter.zip_path)[31]


@pytest.mark.parametrize(
    ("name", "file_name"), [("Doe", "hw.docx"), ("Doe", "hw"), ("Doe", "a.py.gz"), ("李", "a.pdf")]
)
def test_feedback_in_an_unsupported_format_is_reported(
    exporter, registry, tmp_path, name, file_name
):
    lms = FakeCanvas({31: name}, {"Linear": 50})
    results = discover_results(registry, tmp_path, [lms.submit_file(31, file_name)], [90])
    report = exporter.write_feedback(lms.download_gradebook(), results)
    assert lms.upload_feedback(exporter.zip_path) == {} and f"by hand:\n  {name}: " in report
