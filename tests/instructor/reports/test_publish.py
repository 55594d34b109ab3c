"""The generated files of a graded directory."""

import re

import pytest

from cs231n.instructor.reports import publish
from tests.helpers.graded_class import JANE, JANE_UPLOAD, LATE_STUDENT, LEE, PUNCTUAL_STUDENT
from tests.helpers.submissions import read_csv_rows, replace_in_submission


def test_marks_saved_during_publishing_are_kept(graded_class, monkeypatch):
    unsaved_rows = [f"{LEE},total,40,\n"]

    def save_row_and_write_grades(*arguments, write_grades=publish._write_grades):
        with graded_class.marks_path.open("a") as file:
            file.write(unsaved_rows.pop() if unsaved_rows else "")
        return write_grades(*arguments)

    monkeypatch.setattr(publish, "_write_grades", save_row_and_write_grades)
    assert graded_class.publish_grades()[LEE]["total"] == "40"


def test_a_comment_is_escaped_in_marks_csv_and_in_feedback(graded_class):
    graded_class.append_marks([JANE, "votes", "0", "=1+1 <b>"])
    assert "'=1+1 <b>" in [row["comment"] for row in graded_class.read_marks()]
    assert "<p>=1+1 &lt;b&gt;" in graded_class.read_feedback(JANE)


def test_feedback_shows_an_adjustment_with_its_reason(marked_class):
    marked_class.append_marks([LATE_STUDENT, "Adjustment", "-10 %", "Late."])
    page = marked_class.read_feedback(LATE_STUDENT)
    assert "Adjustment of -10%" in page and "Late." in page and "pending" not in page


def test_feedback_shows_no_pending_item_under_a_total_override(graded_class):
    graded_class.append_marks([JANE, "total", "40"])
    page = graded_class.read_feedback(JANE)
    assert "Total set by your instructor" in page and "pending" not in page


def test_the_rounded_points_in_feedback_sum_to_the_total(marked_class):
    marked_class.append_marks(
        [LATE_STUDENT, "total", "43.25"], [LATE_STUDENT, "adjustment", "-10%"]
    )
    page = marked_class.read_feedback(LATE_STUDENT)
    subtotal, adjustment = map(float, re.findall(r'class="number">([-+\d.]+)<', page))
    total = marked_class.read_totals()[1]
    assert round(subtotal + adjustment, 2) == total == pytest.approx(38.925, abs=0.006)


def test_feedback_keeps_the_review_reason_after_the_review(marked_class, toy_submission):
    broken = replace_in_submission(toy_submission, "voting.py", "import", "imp ort")
    marked_class.grade_submissions({"ada_31_600_submission": broken})
    marked_class.append_marks([PUNCTUAL_STUDENT, "votes", "1"], [PUNCTUAL_STUDENT, "predict", "1"])
    assert "SyntaxError" in marked_class.read_feedback(PUNCTUAL_STUDENT)


def test_the_feedback_page_of_a_former_name_is_deleted(graded_class):
    graded_class.rename_upload(JANE_UPLOAD, JANE_UPLOAD.replace("doe", "roe"))
    graded_class.grade_submissions()
    assert [path.stem for path in graded_class.directory.glob("feedback/*jane*")] == ["roejane_31"]


def test_a_copy_of_the_master_is_listed_as_similar_and_keeps_its_points(
    create_class, toy_registry, toy_submission
):
    master_files = {
        path: (toy_registry.root / path).read_text("utf-8")
        for path in toy_submission
        if path != "tuning.json" and (toy_registry.root / path).exists()
    }
    graded_class = create_class({"a": toy_submission | master_files})
    (pair,) = read_csv_rows(graded_class.directory / "similar.csv")
    assert (pair["student"], pair["other"]) == ("a", "(the model answers)")
    row = graded_class.read_grades()["a"]
    assert row["total"] == row["max_total"]
