"""Build submissions, which are dicts from path to text, and read the results of grading."""

import csv
import io
import json
import zipfile

# (learning_rate, reg) that earn full marks, by data set and lesson.
GOOD_HYPERPARAMETERS = {
    "cifar10": {"svm": (1e4, 1e-8), "softmax": (1e5, 1e-9)},
    "digits": {"svm": (1e4, 1e-8), "softmax": (1e5, 1e-9)},
}


def read_handout_sources(handout_directory):
    """Return the modules, notebooks and manifest that `submit` would pack."""
    return {
        path.relative_to(handout_directory).as_posix(): path.read_text("utf-8")
        for pattern in ("cs231n/classifiers/*.py", "notebooks/*.ipynb", "handout.json")
        for path in handout_directory.glob(pattern)
    }


def read_submission(handout_directory, dataset="digits"):
    """Return the files of a handout of the real course, with good hyperparameters for `dataset`."""
    tuning_json = build_tuning_json(dataset, **GOOD_HYPERPARAMETERS[dataset])
    return read_handout_sources(handout_directory) | {"tuning.json": tuning_json}


def build_tuning_json(dataset="digits", **hyperparameters):
    """Return the text of tuning.json. Each keyword is a lesson, with (learning_rate, reg)."""
    entries = {
        lesson: {"dataset": dataset, "learning_rate": learning_rate, "reg": reg}
        for lesson, (learning_rate, reg) in hyperparameters.items()
    }
    return json.dumps({"format": 1, **entries})


def replace_in_submission(files, file_name, old, new):
    """Return a copy of `files` with the first `old` replaced in the file named `file_name`."""
    (path,) = [path for path in files if path.rpartition("/")[2] == file_name]
    assert old in files[path]
    return files | {path: files[path].replace(old, new, 1)}


def build_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_submissions(directory, submissions):
    """Write STUDENT.zip for each entry, which is either a dict of files or the bytes of a zip."""
    directory.mkdir(exist_ok=True)
    for student, files in submissions.items():
        content = files if isinstance(files, bytes) else build_zip(files)
        (directory / f"{student}.zip").write_bytes(content)
    return directory


def read_csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_csv_rows(path, rows):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def read_grades(output_directory):
    """Return the rows of grades.csv, by student."""
    return {row["student"]: row for row in read_csv_rows(output_directory / "grades.csv")}
