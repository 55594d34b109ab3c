"""Feedback pages for classes without a bulk upload, and their conversion to text."""

from cs231n.instructor.lms.feedback_formats import convert_page
from cs231n.notebook.markdown_rendering import render_markdown
from tests.helpers.lms_export import OTHER_LMS_RESULTS, create_result
from tests.helpers.lms_fakes import read_zip


def test_pages_are_named_by_student_if_no_lms_supports_export(exporter):
    report = exporter.write_feedback(
        "not a gradebook",
        [create_result("zoë", 0), create_result("bo", None), OTHER_LMS_RESULTS[0]],
    )
    assert read_zip(exporter.zip_path) == {"zoë.html": "zoë", "login1.html": "login1"}
    assert "bo: awaiting marks" in report


def test_text_feedback_keeps_the_structure_of_formulas():
    page = "<style>p {}</style><h3>q1</h3>" + str(render_markdown(r"Use $\frac{a}{b^2}$, if a<b."))
    assert convert_page(page.encode(), "a.py")[1] == b"# q1\n# Use (a)/(b^(2)), if a<b.\n"
