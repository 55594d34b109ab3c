"""Simulate a whole term from a seed, and compare every interface with a model of the grades.

Set CS231N_TEST_STEPS=300 to add 300 random steps.
"""

import json
import os
import random
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from typing import NamedTuple

import pytest

from cs231n.instructor.authoring.assignment_file import load_assignment_config
from cs231n.instructor.authoring.registry import load_registry
from cs231n.instructor.gradebook.gradebook import Gradebook
from cs231n.instructor.reports.publish import publish_reports
from tests.helpers.handouts import (
    build_course_command,
    replace_in_file,
    run_course_command,
    run_course_subprocess,
)
from tests.helpers.lms_fakes import FakeCanvas
from tests.helpers.marking_client import MarkingClient
from tests.helpers.submissions import (
    read_csv_rows,
    read_grades,
    replace_in_submission,
    write_csv_rows,
    write_submissions,
)
from tests.helpers.toy_submissions import ARGMIN_MUTATION, DOUBLED_GRADIENT_MUTATION

RANDOM_STEP_COUNT = int(os.environ.get("CS231N_TEST_STEPS", 0))
PARTNER_ID = 98
# Stores each mark from stdin, and prints the mark's comment as an acknowledgement.
MARKER_SCRIPT = """
import json, sys
from pathlib import Path
from cs231n.instructor.gradebook.database import MarksDatabase
from cs231n.instructor.gradebook.marks import Event

database = MarksDatabase(Path(sys.argv[1], "marks.db"))
points, students = database.read_run().config.points, database.read_students()
revision = max((event.id for event in database.read_events()), default=0)
for key, item, credit, comment in json.load(sys.stdin):
    changes = {"points": credit * points[item], "comment": comment}
    version = students[key].get_version(item)
    database.add_events([Event(key, item, changes, points[item], version, revision)])
    revision = database.read_events(revision, key, item)[-1].id
    print(comment, flush=True)
"""
# For each mistake: the edit to the submission, and the credit that each item loses.
MISTAKES = {
    "none": (("voting.py", "import", "import"), {}),
    "argmin": (ARGMIN_MUTATION, {"predict": 1}),
    "doubled": (DOUBLED_GRADIENT_MUTATION, {"affine_backward": 1 / 3}),
}


class ModelUpload(NamedTuple):
    id: int
    mistake: str
    answer: str  # The answer to q1c. All other answers are constant.


@dataclass
class ModelMark:
    credit: float = 0
    marked_answer: str = ""
    time: int = 0
    conflict_time: int = 0  # 0 if there is no unresolved conflict.


def start_marker(directory, marks):
    command = [sys.executable, "-c", MARKER_SCRIPT, directory]
    process = subprocess.Popen(command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with process.stdin:
        json.dump(marks, process.stdin)
    return process


def read_acknowledgements(process):
    with process.stdout:
        comments = process.stdout.read().split()
    assert process.wait() == 0
    return comments


def parse_total(page):
    return float(re.search(r"<b>([\d.]+) of ", page)[1])


def parse_user_id(student_name):
    return int(student_name.rpartition("_")[2])


class TermSimulation:
    """Each step performs an action on the real course, and the same action on the model."""

    def __init__(self, course_root, submission, grade_options, seed):
        self.course_root, self.directory = course_root, course_root / "out"
        self.registry = load_registry(course_root)
        self.questions = list(self.registry.questions)
        self.submission, self.grade_options = submission, grade_options
        self.rng, self.clock = random.Random(seed), 1000
        self.points = dict(load_assignment_config(self.registry).points)
        self.graded_points, self.policy = {}, ""
        # These dictionaries are indexed by user id.
        self.names, self.uploads, self.graded_uploads = {}, {}, {}
        self.lateness, self.exceptions, self.adjustments = {}, {}, {}
        self.marks = {}  # Indexed by (user id, item).
        self.open_copies, self.acknowledged_comments = [], set()
        self.partner = None  # The user whose grade the user PARTNER_ID shares.
        self.add_student()
        self.add_student()
        self.grade_class()
        self.app = MarkingClient(self.directory, course_root)

    def run_command(self, *arguments):
        result = run_course_subprocess(self.course_root, *arguments)
        assert result.returncode == 0, result.stderr

    def advance_clock(self):
        self.clock += 1
        return self.clock

    def load_gradebook(self):
        return Gradebook(self.registry, self.directory)

    def release_handout(self):
        self.run_command("release", f"handout{self.advance_clock()}")

    def add_student(self):
        user = 11 + len(self.names)
        self.names[user] = "samename"
        self.replace_upload(user)

    def replace_upload(self, user=None):
        user = user or self.rng.choice(list(self.names))
        mistake, answer = self.rng.choice(list(MISTAKES)), self.rng.choice(["Yes", "No"])
        self.uploads[user] = ModelUpload(self.advance_clock(), mistake, answer)

    def rename_student(self):
        self.names[self.rng.choice(list(self.names))] = "".join(self.rng.sample("abcdefgh", 6))

    def reword_notebook(self):
        path = self.course_root / "notebooks/neighbours.ipynb"
        replace_in_file(path, "### Watch it", f"### Watch it {self.advance_clock()}")

    def change_points(self):
        item, points = self.rng.choice(["q2a", "q1c", "predict"]), self.rng.choice([1, 3, 4, 8])
        path = self.course_root / "assignment.toml"
        other_lines = [line for line in path.read_text().splitlines() if not line.startswith(item)]
        path.write_text("\n".join([*other_lines, f"{item} = {points}"]))
        self.points[item] = points

    def download_submissions(self):
        """Write the current uploads, and return the arguments that grade them."""
        submissions = {}
        for user, upload in self.uploads.items():
            files = replace_in_submission(self.submission, *MISTAKES[upload.mistake][0])
            files = replace_in_submission(files, "neighbours.ipynb", "My answer-q1c", upload.answer)
            submissions[f"{self.names[user]}_{user}_{upload.id}_submission"] = files
        source = write_submissions(self.course_root / f"in{self.advance_clock()}", submissions)
        return ["grade", source, "--out", self.directory, *self.grade_options]

    def grade_class(self):
        self.run_command(*self.download_submissions())
        self.graded_uploads, self.graded_points = dict(self.uploads), dict(self.points)

    def kill_grading(self):
        self.replace_upload()
        run_id = self.load_gradebook().run_id
        command = build_course_command(self.course_root, *self.download_submissions())
        with subprocess.Popen(command, cwd=self.course_root, stdout=subprocess.DEVNULL) as process:
            time.sleep(self.rng.uniform(0, 2))
            process.kill()
        if self.load_gradebook().run_id > run_id:  # A run is stored atomically.
            self.graded_uploads, self.graded_points = dict(self.uploads), dict(self.points)

    def get_answer(self, user, item, uploads=None):
        return (uploads or self.graded_uploads)[user].answer if item == "q1c" else ""

    def list_mark_keys(self):
        return [(user, item) for user in self.graded_uploads for item in self.questions]

    def mark_concurrently(self, keys=None, concurrent_step=None):
        """Run three marker processes on disjoint answers, during `concurrent_step` or a publish."""
        marks = []
        for user, item in keys or self.rng.sample(self.list_mark_keys(), 6):
            credit, comment = self.rng.choice([0, 0.25, 0.5, 1]), f"c{self.advance_clock()}"
            self.marks[user, item] = ModelMark(credit, self.get_answer(user, item), self.clock)
            marks.append([f"canvas:{user}", item, credit, comment])
        markers = [start_marker(self.directory, marks[index::3]) for index in range(3)]
        first_comments = [marker.stdout.readline().strip() for marker in markers]
        if concurrent_step:
            concurrent_step()
        else:
            publish_reports(self.registry, self.directory)
        self.acknowledged_comments.update(first_comments, *map(read_acknowledgements, markers))

    def mark_while_grading(self):
        self.mark_concurrently(concurrent_step=self.grade_class)

    def open_csv_copy(self):
        rows = read_csv_rows(self.directory / "marks.csv")
        self.open_copies.append((rows, self.advance_clock(), dict(self.graded_uploads)))

    def save_stale_copy(self):
        self.open_csv_copy()
        rows, open_time, uploads = self.open_copies.pop(0)
        for row in self.rng.sample([row for row in rows if row["item"] in self.questions], 4):
            key = parse_user_id(row["student"]), row["item"]
            credit = self.advance_clock() % 97 / 100 + 0.013  # Differs from every other mark.
            row["points"] = str(credit * float(row["max_points"]))
            mark = self.marks.setdefault(key, ModelMark())
            if mark.time > open_time:
                mark.conflict_time = self.clock
            else:
                # The edit resolves a conflict only if the copy already showed that conflict.
                conflict_time = 0 if mark.conflict_time < open_time else mark.conflict_time
                answer = self.get_answer(*key, uploads)
                self.marks[key] = ModelMark(credit, answer, self.clock, conflict_time)
        write_csv_rows(self.directory / "marks.csv", rows)

    def open_student_page(self):
        """Return a random graded user, and their page in the marking app."""
        names = {parse_user_id(name): name for name in read_grades(self.directory)}
        user = self.rng.choice(list(self.graded_uploads))
        return user, self.app.get_student_page(names[user])

    def mark_in_app(self):
        user, page = self.open_student_page()
        for item in self.questions:
            credit = self.advance_clock() % 89 / 100 + 0.017  # Differs from every other mark.
            self.app.submit_form(
                page.select_one(f"#{item} form"),
                points=str(credit * self.graded_points[item]),
                comment=f"Compare a,\nb, {item}, {self.advance_clock()}",
            )
            self.marks[user, item] = ModelMark(credit, self.get_answer(user, item), self.clock)

    def set_late_policy(self):
        form = self.app.get_page("/desk/").select_one("#late-policy form")
        if self.policy and self.rng.random() < 0.2:
            self.app.submit_form(form, button="Withdraw")
            self.policy = ""
        else:
            self.policy = self.rng.choice(["-10%", "-2.5", "-33%"])
            self.app.submit_form(form, amount=self.policy, comment=f"Late, {self.advance_clock()}")

    def toggle_lateness(self):
        user, page = self.open_student_page()
        self.lateness[user] = not self.lateness.get(user)
        lateness = "yes" if self.lateness[user] else "no"
        self.app.submit_form(
            page.select_one("form[data-item=late]"),
            lateness=lateness,
            comment="No, extension granted",
        )

    def toggle_late_exception(self):
        user, page = self.open_student_page()
        form = page.select_one('form[data-item="adjustment late"]')
        if self.exceptions.pop(user, None):
            self.app.submit_form(form, button="Return to the policy")
        else:
            self.exceptions[user] = self.rng.choice(["-2", "+0", "-5%"])
            self.app.submit_form(form, amount=self.exceptions[user])

    def add_adjustment(self):
        user, page = self.open_student_page()
        self.adjustments.setdefault(user, []).append(amount := self.rng.choice(["+1", "-10%"]))
        self.app.submit_form(page.select_one("#new-adjustment form"), amount=amount)

    def toggle_partner(self):
        if self.partner:
            page = self.app.get_student_page(f"partner_{PARTNER_ID}")
            self.app.submit_form(page.select_one("form[data-action=undo_add]"))
            self.partner = None
        else:
            name = next(iter(read_grades(self.directory)))
            form = self.app.get_page("/desk/").select_one("form[data-action=add]")
            self.app.submit_form(form, name="partner", id=str(PARTNER_ID), partner=name)
            self.partner = parse_user_id(name)

    def restart_app(self):
        self.app.kill_server()
        self.app.start_server()

    def read_app_totals(self):
        """Return the total on each student's page in the marking app, by name."""
        links = self.app.get_page("/desk/report").select("table a")
        pages = {link.text: self.app.get_page(link["href"]) for link in links}
        return {
            name: parse_total(str(page.select_one("#grade-summary")))
            for name, page in pages.items()
        }

    def export_grades(self):
        """Return the uploaded grades by user id. The LMS has the same maximum as the assignment."""
        students = {user: f"Student, No{user}" for user in range(11, 99)}
        lms = FakeCanvas(students, {"Quiz": 5, "HW": sum(self.graded_points.values())})
        (download_path := self.course_root / "download.csv").write_text(lms.download_gradebook())
        lms.grades["Quiz"][11] = 3  # The upload must not overwrite this newer grade.
        arguments = ["export", self.directory, download_path, "--column", "HW"]
        assert run_course_command(self.course_root, *arguments) == 0
        lms.upload_grades(self.directory / "upload.csv")
        assert lms.grades["Quiz"] == {11: 3}
        return lms.grades["HW"]

    def compute_expected_total(self, user):
        subtotal = sum(self.compute_expected_points(user).values())
        penalty = self.exceptions.get(user) or (self.policy if self.lateness.get(user) else "")
        adjustments = (
            float(amount[:-1]) * subtotal / 100 if "%" in amount else float(amount)
            for amount in filter(None, [penalty, *self.adjustments.get(user, [])])
        )
        return max(0, subtotal + sum(adjustments))

    def compute_expected_points(self, user):
        _, losses = MISTAKES[self.graded_uploads[user].mistake]
        credits = {
            item: 1 - losses.get(item, 0) for item in self.points if item not in self.questions
        }
        credits |= {
            item: mark.credit for (owner, item), mark in self.marks.items() if owner == user
        }
        return {item: credit * self.graded_points[item] for item, credit in credits.items()}

    def is_final(self, user):
        marks = {item: self.marks.get((user, item)) for item in self.questions}
        return all(
            mark and not mark.conflict_time and mark.marked_answer == self.get_answer(user, item)
            for item, mark in marks.items()
        )

    def verify_interfaces(self):
        app_totals = self.read_app_totals()  # Read first, because the export updates the files.
        uploaded, rows = self.export_grades(), read_grades(self.directory)
        owners = {user: user for user in self.graded_uploads}
        owners |= {PARTNER_ID: self.partner} if self.partner else {}
        assert set(map(parse_user_id, rows)) == owners.keys()
        for name, row in rows.items():
            owner = owners[user := parse_user_id(name)]
            total, feedback_path = float(row["total"]), self.directory / f"feedback/{name}.html"
            assert total == app_totals[name] == parse_total(feedback_path.read_text("utf-8"))
            assert uploaded.get(user) == (total if self.is_final(owner) else None)
            assert total == pytest.approx(self.compute_expected_total(owner), abs=0.02)
            points = {item: float(row[item]) for item in self.points if row[item]}
            assert points == pytest.approx(self.compute_expected_points(owner), abs=0.011)
            assert (row["status"] == "graded") == self.is_final(owner), row
        events = self.load_gradebook().database.read_events()
        assert self.acknowledged_comments <= {event.changes.get("comment") for event in events}


@pytest.fixture
def term(toy_copy, toy_submission, sandbox_error):
    grade_options = ["--unconfined"] * bool(sandbox_error)
    term = TermSimulation(toy_copy, toy_submission, grade_options, seed=RANDOM_STEP_COUNT)
    term.app.start_server()
    yield term
    term.app.kill_server()


@pytest.mark.slow
def test_every_interface_has_the_expected_total_after_every_step(term):
    steps = [
        term.open_csv_copy,
        term.mark_concurrently,
        term.mark_in_app,
        term.set_late_policy,
        term.toggle_lateness,
        term.toggle_partner,
        term.release_handout,
        term.add_student,
        term.replace_upload,
        term.toggle_late_exception,
        term.reword_notebook,
        term.change_points,
        term.rename_student,
        term.mark_while_grading,
        term.add_adjustment,
        term.save_stale_copy,
        term.restart_app,
        term.toggle_lateness,
        term.set_late_policy,
        term.kill_grading,
        term.toggle_partner,
        term.grade_class,
    ]
    for step in [*steps, *term.rng.choices(steps, k=RANDOM_STEP_COUNT), term.grade_class]:
        step()
        term.verify_interfaces()
    term.mark_concurrently(term.list_mark_keys())
    term.verify_interfaces()
    assert term.export_grades().keys() >= term.names.keys()


def test_no_mark_is_lost_between_processes(toy_registry, toy_submission, run_toy_grade, tmp_path):
    directory, mark_count = tmp_path / "out", 2500 if RANDOM_STEP_COUNT else 50
    run_toy_grade(write_submissions(tmp_path / "in", {"ada": toy_submission}), directory)
    items = list(toy_registry.questions)[:4]
    markers = [
        start_marker(directory, [[":ada", item, n % 2, f"{item}-{n}"] for n in range(mark_count)])
        for item in items
    ]
    while any(marker.poll() is None for marker in markers):
        publish_reports(toy_registry, directory)
    acknowledged = [comment for marker in markers for comment in read_acknowledgements(marker)]
    gradebook = Gradebook(toy_registry, directory)
    stored = [event.changes["comment"] for event in gradebook.database.read_events()]
    assert len(acknowledged) == 4 * mark_count and sorted(acknowledged) == sorted(stored)
    for item in items:
        assert gradebook.marks[":ada", item].comment == f"{item}-{mark_count - 1}"
