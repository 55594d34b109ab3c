"""A graded class of the toy course, with the actions that an instructor performs on it."""

import csv
import shutil
from collections.abc import Callable
from copy import replace
from dataclasses import dataclass
from pathlib import Path

from cs231n.instructor.authoring.registry import Registry
from cs231n.instructor.gradebook.gradebook import Gradebook
from cs231n.instructor.gradebook.marks import Event
from cs231n.instructor.reports.publish import publish_reports
from tests.helpers.submissions import read_csv_rows, read_grades, write_csv_rows, write_submissions

# The uploads of the `graded_class` fixture. Zoë's is late, and Lee's is not a zip file.
JANE_UPLOAD = "doejane_31_500_submission"
ZOE_UPLOAD = "zoë_LATE_32_501_submission"
LEE_UPLOAD = "lee_33_502_submission"
JANE, ZOE, LEE = "doejane_31", "zoë_32", "lee_33"
# The students of the `marked_class` fixture.
PUNCTUAL_STUDENT, LATE_STUDENT, OTHER_LATE_STUDENT = "ada_31", "bo_32", "cy_33"


@dataclass(frozen=True)
class GradedClass:
    registry: Registry
    run_toy_grade: Callable
    run_toy_command: Callable
    root: Path

    @property
    def submissions_directory(self):
        return self.root / "in"

    @property
    def directory(self):
        return self.root / "out"

    @property
    def marks_path(self):
        return self.directory / "marks.csv"

    def copy_to(self, root):
        return replace(self, root=shutil.copytree(self.root, root))

    def grade_submissions(self, new_submissions=None, *options):
        """Add `new_submissions`, run `cs231n grade`, and return the rows of grades.csv."""
        write_submissions(self.submissions_directory, new_submissions or {})
        return self.run_toy_grade(self.submissions_directory, self.directory, *options)

    def run_command(self, name, *arguments):
        """Run `cs231n NAME DIRECTORY ARGUMENTS`, and return the exit code."""
        return self.run_toy_command(name, self.directory, *arguments)

    def try_grading(self, output_directory, *options):
        """Run `cs231n grade` with no sandbox, and return the exit code."""
        return self.run_toy_command(
            "grade", self.submissions_directory, "--out", output_directory, "--unconfined", *options
        )

    def load_gradebook(self):
        return Gradebook(self.registry, self.directory)

    def publish_grades(self):
        """Import marks.csv, update all reports, and return the rows of grades.csv by student."""
        publish_reports(self.registry, self.directory)
        return read_grades(self.directory)

    def read_grades(self):
        return read_grades(self.directory)

    def read_totals(self):
        return [float(row["total"]) for row in self.read_grades().values()]

    def read_feedback(self, student):
        return (self.directory / "feedback" / f"{student}.html").read_text("utf-8")

    def read_marks(self):
        return read_csv_rows(self.marks_path)

    def save_marks(self, rows):
        write_csv_rows(self.marks_path, rows)
        return self.publish_grades()

    def append_marks(self, *rows):
        with self.marks_path.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        return self.publish_grades()

    def edit_mark(self, student, item, **cells):
        rows = self.read_marks()
        update_row(rows, student, item, **cells)
        return self.save_marks(rows)

    def mark_questions(self, students=(JANE, ZOE), points="1.5"):
        """With the defaults, Jane and Zoë each have a total of 48."""
        questions = self.registry.questions
        return self.append_marks(*([name, item, points] for name in students for item in questions))

    def set_late_policy(self, *options):
        assert self.run_command("late", *options) == 0
        return self.read_totals()

    def rename_upload(self, old_name, new_name):
        directory = self.submissions_directory
        (directory / f"{old_name}.zip").rename(directory / f"{new_name}.zip")

    def remove_upload(self, name):
        """Delete an upload, and return it in the form that `grade_submissions` takes."""
        path = self.submissions_directory / f"{name}.zip"
        content = path.read_bytes()
        path.unlink()
        return {name: content}


def update_row(rows, student, item, **cells):
    (row,) = [row for row in rows if (row["student"], row["item"]) == (student, item)]
    row |= cells


def store_event(gradebook, student_name, item, **changes):
    """Store an event out of 2 points, from a marker who sees the revision of `gradebook`."""
    student = gradebook.roster.get_by_name(student_name)
    event = Event(student.key, item, changes, 2, student.get_version(item), gradebook.revision)
    gradebook.database.add_events([event])
