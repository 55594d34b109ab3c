"""Fakes of Canvas and Moodle, which follow each LMS's rules for downloads and uploads.

A test may change a fake's `grades` at any time, like a person who edits them in the LMS. The fakes
share no code with the package. A file that the real LMS would reject fails an assertion.
"""

import ast
import csv
import html
import io
import json
import re
import tarfile
import zipfile
from html.parser import HTMLParser

import nbformat


class FakeCanvas:
    """`grades[title][user id]` is a number, "EX" or "N/A". `students` is {id: "Last, First"}."""

    def __init__(self, students, points, split_names=False):
        self.students, self.points = dict(students), dict(points)  # points: {title: possible}
        self.grades = {title: {} for title in points}
        self.name_headers = ["LastName", "FirstName"] if split_names else ["Student"]
        self.identity_headers = [*self.name_headers, "ID", "SIS User ID", "SIS Login ID", "Section"]
        self.titles = {f"{title} ({n})": title for n, title in enumerate(points, 101)}
        self.attachments = {}  # {attachment id: (user id, file name)}

    def submit_file(self, user, file_name, is_anonymous=False):
        """Return the file's name in the download of submissions."""
        self.attachments[attachment := 700_001 + len(self.attachments)] = user, file_name
        name = re.sub(r"\W", "", self.students[user].lower())
        owner = f"anon_x{user}Z" if is_anonymous else f"{name}_{user}"
        return f"{owner}_{attachment}_{file_name}"

    def download_gradebook(self):
        blanks = [""] * (len(self.identity_headers) - 1)
        rows = [
            [*self.identity_headers, *self.titles, "Current Score"],
            [
                "    Points Possible",
                *blanks,
                *map(_format_cell, self.points.values()),
                "(read only)",
            ],
        ]
        for user, name in self.students.items():
            names = name.partition(", ")[::2] if len(self.name_headers) == 2 else [name]
            scores = [_format_cell(grades.get(user)) for grades in self.grades.values()]
            rows.append([*names, user, f"00{user}", f"login{user}", "Section 1", *scores, ""])
        return _format_csv(rows)

    def upload_grades(self, path):
        """Post every cell that differs from the live score, including blank cells."""
        header, rows = _read_csv(path)
        assert header[: len(self.identity_headers)] == self.identity_headers
        users = {str(user): user for user in self.students}
        for row in rows:
            if row[header[0]].strip() == "Points Possible":
                continue
            for column in header[len(self.identity_headers) :]:
                if column == "Current Score":
                    continue
                grades, user, cell = self.grades[self.titles[column]], users[row["ID"]], row[column]
                if grades.get(user) == "N/A":
                    continue
                if cell:
                    grades[user] = "EX" if cell.upper() == "EX" else float(cell)
                else:
                    grades.pop(user, None)

    def upload_feedback(self, path):
        """Return the text that each user sees on opening the file under their upload's name."""
        received = {}
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                ids = re.sub(r"^anon_x(\d+)Z", r"\1", name).split("_")
                user, attachment, *_ = (int(part) for part in ids if part.isdigit())
                owner, display_name = self.attachments[attachment]
                assert "/" not in name and owner == user and user not in received
                received[user] = _extract_text(display_name, archive.read(name))
        return received


class FakeMoodle:
    """`grades[participant id]` is a number. `students` is {participant id: "Full Name"}.

    `groups` makes it a team assignment: {group id: (name, [participant ids])}.
    `comments` (in HTML) and `statuses` are by participant id too.
    Set `is_blind` to False to reveal identities.
    """

    def __init__(self, students, maximum=100, groups=None, is_blind=False):
        self.students, self.maximum, self.groups = dict(students), maximum, groups
        self.is_blind, self.grades = is_blind, _TimedGrades()
        self.comments, self.statuses = {}, {}

    def get_directory_name(self, participant):
        """Return the part of the participant's directory name before `_assignsubmission_file`."""
        name = "Participant" if self.is_blind else self.students[participant]
        number = participant
        if self.groups:
            number, name = self._find_group(participant) or (None, "Default group")
            name = html.escape(name, quote=False)
        name = re.sub(r"""[&<>"`|':\\/]""", "", name.replace("_", " "))
        return f"{name}_{number}" if number else name

    def download_gradebook(self):
        is_hidden = {"Full name": self.is_blind, "Group": not self.groups}
        rows = [
            {
                "Identifier": f"Participant {participant}",
                "Full name": name,
                "Status": self.statuses.get(participant, "Submitted for grading"),
                "Group": (self._find_group(participant) or (0, "Default group"))[1],
                "Grade": _format_cell(self.grades.get(participant)),
                "Maximum Grade": _format_cell(self.maximum),
                "Last modified (grade)": self.grades.modified_times.get(participant, "-"),
                "Feedback comments": re.sub("<.*?>", "", self.comments.get(participant, "")),
            }
            for participant, name in self.students.items()
        ]
        header = [column for column in rows[0] if not is_hidden.get(column)]
        return _format_csv([header, *([row[column] for column in header] for row in rows)])

    def upload_grades(self, path, allow_newer=False):
        """Return the participants who were skipped because their grade changed after download."""
        header, rows = _read_csv(path)
        assert {"Identifier", "Grade", "Last modified (grade)"} <= set(header)
        participants = {f"Participant {participant}": participant for participant in self.students}
        skipped = []
        for row in rows:
            participant, modified_time = (
                participants[row["Identifier"]],
                row["Last modified (grade)"],
            )
            if not allow_newer and modified_time != self.grades.modified_times.get(
                participant, "-"
            ):
                skipped.append(participant)
                continue
            if row["Grade"] and float(row["Grade"]) != self.grades.get(participant):
                assert 0 <= float(row["Grade"]) <= self.maximum
                self.grades[participant] = float(row["Grade"])
            if "Feedback comments" in row:
                self.comments[participant] = row["Feedback comments"]
        return skipped

    def upload_feedback(self, path):
        """Return each participant's page. In a team assignment, a number is a group id."""
        recipients = {participant: [participant] for participant in self.students}
        if self.groups:
            recipients = {group_id: members for group_id, (_, members) in self.groups.items()}
        received = {}
        for name, page in read_zip(path).items():
            match = re.fullmatch(r"[^_/]+_(\d+)_assignsubmission_file/[^/]+", name)
            assert match and int(match[1]) in recipients
            received |= dict.fromkeys(recipients.pop(int(match[1])), page)
        return received

    def render_comment(self, participant):
        """Return the text that a browser displays for the participant's comment."""
        parts, parser = [], HTMLParser()
        parser.handle_data = lambda text: parts.append(text.replace("\n", " "))
        parser.handle_starttag = lambda tag, _: parts.append("\n" * (tag == "br"))
        parser.feed(self.comments[participant])
        parser.close()
        return "".join(parts)

    def _find_group(self, participant):
        groups = (self.groups or {}).items()
        return next(((n, name) for n, (name, members) in groups if participant in members), None)


class _TimedGrades(dict):
    """Records the time of each assignment `grades[participant] = ...`."""

    def __init__(self):
        self.modified_times, self.clock = {}, 0

    def __setitem__(self, participant, grade):
        self.clock += 1
        self.modified_times[participant] = f"Minute {self.clock}"
        super().__setitem__(participant, grade)


def _extract_text(name, content):
    """Return the text in `content`, parsed in the format of the extension of `name`."""
    extension, file = name.lower().rpartition(".")[2], io.BytesIO(content)
    if extension == "zip":
        return read_zip(file)["feedback.html"]
    if extension in ("tar", "gz", "tgz", "bz2", "xz"):
        compression = {"tar": "", "tgz": "gz"}.get(extension, extension)
        with tarfile.open(fileobj=file, mode=f"r:{compression}") as archive:
            return archive.extractfile("feedback.html").read().decode()
    if extension == "pdf":
        assert content.startswith(b"%PDF-") and content.rstrip().endswith(b"%%EOF")
        return re.search(rb"/Title \((.*?)\)", content)[1].decode()
    if extension == "ipynb":
        nbformat.validate(json.loads(content))
    elif extension == "json":
        json.loads(content)
    elif extension == "py":
        assert not ast.parse(content).body
    else:
        assert extension in ("html", "txt", "md")
    return content.decode()


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def _format_cell(grade):
    return f"{grade:.2f}" if isinstance(grade, int | float) else grade or ""


def _format_csv(rows):
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue()


def _read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        return reader.fieldnames, list(reader)
