"""Grouping the files of an LMS download, or of a plain directory, by student."""

import pytest

from cs231n._support.errors import CourseError
from cs231n._support.storage import write_files
from cs231n.instructor.submissions.archives import read_files
from cs231n.instructor.submissions.file_matching import get_blank_files, match_files
from tests.helpers.discovery import list_students, open_class
from tests.helpers.submissions import build_zip


@pytest.fixture(params=["zip", "zip with a top directory", "unpacked"])
def write_download(request, tmp_path):
    """A function that writes files with the given names, and returns the path to grade."""

    def write_download(names):
        prefix = "all/" if "top" in request.param else ""
        files = {
            prefix + name: build_zip({"neighbours.ipynb": ""}) if name.endswith(".zip") else b"x"
            for name in [*names, "__MACOSX/._x.py", ".DS_Store"]
        }
        (tmp_path / "all.zip").write_bytes(build_zip(files))
        write_files(files, tmp_path / "all")
        return tmp_path / ("all" if request.param == "unpacked" else "all.zip")

    return write_download


def test_canvas_files_are_grouped_by_id(toy_registry, write_download):
    names = [
        "doejane_LATE_3143_207797_neighbours-1.ipynb",
        "doejane_3143_207001_2_distances.py",
        "doejane_88_207005_neighbours.ipynb",
        "müller_2_4410_207002_affine-1.py",
        "LATE_anon_aB3xZ_207003_neighbours.ipynb",
        "lee_77_text.html",
        "ng_78_207006_text.html",
        "kimal_54323_207007_20231234_submission.zip",
        "anon_Qr7t2_text.html",
    ]
    assert list_students(toy_registry, write_download(names)) == {
        "doejane_3143": ("3143", True, ["2_distances.py", "neighbours-1.ipynb"]),
        "doejane_88": ("88", False, ["neighbours.ipynb"]),
        "müller_2_4410": ("4410", False, ["affine-1.py"]),
        "anon_aB3xZ": ("anon_aB3xZ", True, ["neighbours.ipynb"]),
        "lee_77": ("77", False, ["text.html"]),
        "ng_78": ("78", False, ["text.html"]),
        "kimal_54323": ("54323", False, ["neighbours.ipynb"]),
        "anon_Qr7t2": ("anon_Qr7t2", False, ["text.html"]),
    }


def test_moodle_files_are_grouped_by_id(toy_registry, write_download):
    names = [
        "Jane Doe_12_assignsubmission_file/neighbours.ipynb",
        "Jose\u0301 Ruiz_13_assignsubmission_file_/hw/neighbours.ipynb",
        "Group A_15_assignsubmission_file/neighbours.ipynb",
        "Participant_14_assignsubmission_file_neighbours.ipynb",
        "Participant_14_assignsubmission_file_gaps.py",
    ]
    assert list_students(toy_registry, write_download(names)) == {
        "Jane Doe_12": ("12", None, ["neighbours.ipynb"]),
        "José Ruiz_13": ("13", None, ["neighbours.ipynb"]),
        "Group A_15": ("15", None, ["neighbours.ipynb"]),
        "Participant_14": ("14", None, ["gaps.py", "neighbours.ipynb"]),
    }


def test_canvas_keeps_the_name_of_the_latest_attachment(toy_registry, write_download):
    names = ["doe_LATE_31_502_a.py", "doe_31_501_a.py", "doe_31_text.html", "lee_77_text.html"]
    with open_class(toy_registry, write_download(names)) as submissions:
        assert [submission.upload_name for submission in submissions] == ["doe_31_502", ""]


@pytest.mark.parametrize("title", ["Linear models", "hw_1_2"])
def test_blackboard_files_are_grouped_by_id(toy_registry, write_download, title):
    files = {"j_doe": "_neighbours.ipynb", "j_lee": "_my_hw.zip", "doe": "_a.py", "4410": ".txt"}
    names = [
        f"{title}_{user}_attempt_2026-01-02-15-30-00{end}"
        for user, file in files.items()
        for end in (file, ".txt")
    ]
    assert list_students(toy_registry, write_download(names)) == {
        "j_doe": (f"{title}_j_doe", None, ["neighbours.ipynb"]),
        "j_lee": (f"{title}_j_lee", None, ["neighbours.ipynb"]),
        "doe": (f"{title}_doe", None, ["a.py"]),
        "4410": (f"{title}_4410", None, []),
    }


@pytest.mark.parametrize(("lms_id", "student"), [("HW_ada", "ada"), ("HW_j_doe", "HW_j_doe")])
def test_single_blackboard_username_is_not_split(toy_registry, write_download, lms_id, student):
    source = write_download([f"{lms_id}_attempt_2026-01-02-15-30-00_a.py"])
    assert list_students(toy_registry, source) == {student: (lms_id, None, ["a.py"])}


def test_brightspace_files_are_grouped_by_id(toy_registry, write_download):
    names = [
        "71-9 - Bo Li - Sep 24, 2024 926 PM/hw.zip",
        "72-9 - Bo Li - Sep 24, 2024 926 PM - gaps - 2.py",
        "73-9 - Ann-Marie Roy - 24 août 2024 2126/a.py",
        "index.html",
    ]
    assert list_students(toy_registry, write_download(names)) == {
        "Bo Li_71": ("71", None, ["neighbours.ipynb"]),
        "Bo Li_72": ("72", None, ["gaps - 2.py"]),
        "Ann-Marie Roy_73": ("73", None, ["a.py"]),
    }


@pytest.mark.parametrize(
    ("name", "earlier", "later"),
    [
        ("HW_ada_attempt_{}_distances.py", "2026-01-02-15-30-00", "2026-01-10-09-00-00"),
        ("7-9 - Bo Li - {}/distances.py", "Sep 24, 2024 926 PM", "Oct 1, 2024 800 AM"),
        ("7-9 - Bo Li - {}/distances.py", "Sep 24, 2024 1259 PM", "Sep 24, 2024 126 PM"),
        ("7-9 - Bo Li - {}/distances.py", "24 September 2024 2126", "1 October 2024 0800"),
        ("7-9 - Bo Li - {}/distances.py", "24 Sep, 2024 126", "24 September 2024 1205"),
    ],
)
def test_latest_attempt_is_selected(toy_registry, tmp_path, name, earlier, later):
    contents = {
        time: get_blank_files(toy_registry)["distances.py"] + f"# {time}".encode()
        for time in (earlier, later)
    }
    write_files({name.format(time): content for time, content in contents.items()}, tmp_path)
    with open_class(toy_registry, tmp_path) as (submission,):
        files = match_files(toy_registry, read_files(submission.entries))
    assert files.selected["distances.py"] == contents[later] and not files.ambiguities


def test_attempts_with_unparsed_dates_are_ambiguous(toy_registry, tmp_path):
    dates = ["Sep 2, 2024 926 PM", "Okt 2, 2024 926 PM"]
    blank = get_blank_files(toy_registry)["distances.py"]
    files = {f"7-9 - Bo Li - {date}/distances.py": blank + f"# {date}".encode() for date in dates}
    write_files(files, tmp_path)
    with open_class(toy_registry, tmp_path) as (submission,):
        assert (
            "distances.py" in match_files(toy_registry, read_files(submission.entries)).ambiguities
        )


@pytest.mark.parametrize("logins", [["Ada-L"], ["Ada-L", "Ada-L-1", "bo"]])
@pytest.mark.parametrize("is_parent", [False, True])
@pytest.mark.parametrize("name", ["hw-1-submissions", "hw-1_submissions_2027_01_08_T_10_53_19"])
def test_github_repositories_are_grouped_by_login(toy_registry, tmp_path, logins, is_parent, name):
    files = ["cs231n/classifiers/gaps.py", "notebooks/neighbours.ipynb", ".git/hooks/a.py"]
    repositories = {f"hw-1-{login}/{file}": b"" for login in logins for file in files}
    write_files(repositories | {"scores.csv": b""}, tmp_path / name)
    source = "" if is_parent else name
    assert list_students(toy_registry, tmp_path / source) == {
        login: (login.lower(), None, ["gaps.py", "neighbours.ipynb"]) for login in logins
    }


@pytest.mark.parametrize(
    "names",
    [
        ["hw/hw-ada/gaps.py", "hw/hw-bo/gaps.py"],
        ["hw-submissions/hw-ada.zip", "hw-submissions/hw-bo.zip"],
        ["hw-submissions/hw-ada/gaps.py", "hw-submissions/bo/gaps.py"],
        ["hw_ada_attempt_1.zip", "hw_bo_attempt_2.zip"],
        ["1-2 - Ada - final/gaps.py", "1-3 - Bo - final/gaps.py"],
        ["2027-01 - Ada - Jan 2027/gaps.py", "2027-01 - Bo - Jan 2027/gaps.py"],
    ],
)
def test_plain_directory_is_not_detected_as_an_lms(toy_registry, write_download, names):
    assert [
        lms_id for lms_id, _, _ in list_students(toy_registry, write_download(names)).values()
    ] == ["", ""]


@pytest.mark.parametrize(
    ("file", "plain_name"),
    [
        ("HW_ada_attempt_2026-01-02-15-30-00_hw.zip", "HW_ada_attempt_2026-01-02-15-30-00_hw"),
        ("7-9 - Bo - Sep 2, 2024 926 PM/a.py", "7-9 - Bo - Sep 2, 2024 926 PM"),
        ("hw-submissions/hw-ada/a.py", "hw-ada"),
    ],
)
def test_lms_submission_records_its_plain_name(toy_registry, write_download, file, plain_name):
    with open_class(toy_registry, write_download([file])) as (submission,):
        assert submission.lms and submission.path_names == {plain_name}


def test_canvas_upload_may_have_the_name_format_of_another_lms(toy_registry, write_download):
    names = ["ada_1_501_HW_ada_attempt_2026-01-02-15-30-00_a.py", "bo_2_502_a.py"]
    assert list(list_students(toy_registry, write_download(names))) == ["ada_1", "bo_2"]


def test_plain_class_is_found_inside_a_top_directory(toy_registry, write_download):
    assert list_students(
        toy_registry, write_download(["ada/neighbours.ipynb", "bo/neighbours.ipynb"])
    ).keys() == {"ada", "bo"}


def test_plain_directory_lists_every_student_and_skips_symlinks(toy_registry, tmp_path):
    write_files(
        {
            "in/a.b/neighbours.ipynb": b"",
            "in/team_1_2_x.zip": build_zip({"a.py": ""}),
            "in/notes.txt": b"",
        },
        tmp_path,
    )
    (tmp_path / "in" / "empty").mkdir()
    (tmp_path / "in" / "a.b" / "gaps.py").symlink_to(__file__)
    result = {
        student: files
        for student, (_, _, files) in list_students(toy_registry, tmp_path / "in").items()
    }
    assert result == {"a.b": ["neighbours.ipynb"], "empty": [], "team_1_2_x": ["a.py"]}


@pytest.mark.parametrize(
    "content",
    [b"no zip", build_zip({"../a.py": ""}), build_zip({"cs231n/a.py": "", "notebooks/a": ""})],
)
def test_zip_without_submissions_is_rejected(toy_registry, tmp_path, content):
    (tmp_path / "all.zip").write_bytes(content)
    with pytest.raises(CourseError, match="zip from the LMS"):
        list_students(toy_registry, tmp_path / "all.zip")


@pytest.mark.parametrize(
    "students",
    [
        ["ada_20270115_0930_submission", "bo_20270115_1432_submission"],
        ["ada_231_1_hw", "bo_231_2_hw"],
        ["ada", "bo", "submission"],
        ["Ada_11_501_hw", "Bo_12_502_hw"],
        ["submission - Jane Doe", "submission - Bo Li"],
        ["submission_20231201", "submission_20231202"],
    ],
)
@pytest.mark.parametrize("directory", ["", "HW1/", "2027/HW1/"])
def test_plain_zips_are_one_student_each(toy_registry, write_download, directory, students):
    source = write_download(
        [f"{directory}index.html", *(f"{directory}{name}.zip" for name in students)]
    )
    assert list_students(toy_registry, source) == {
        name: ("", None, ["neighbours.ipynb"]) for name in students
    }


@pytest.mark.parametrize(
    "files",
    [
        ["cs231n/classifiers/gaps.py", "notebooks/neighbours.ipynb"],
        ["submission.zip", "submission (1).zip"],
        ["code/gaps.py", "answers/neighbours.ipynb"],
        ["hw/neighbours.ipynb", "hw.zip", "submission.zip", "data/cifar-10-python.tar.gz"],
        ["neighbours.ipynb", "outliers.ipynb"],
    ],
)
@pytest.mark.parametrize("others", [[], ["bo"]])
def test_student_directory_is_not_split(toy_registry, tmp_path, files, others):
    content = build_zip({"a.py": ""})
    write_files({f"{s}/{file}": content for s in ["ada", *others] for file in files}, tmp_path)
    assert list(list_students(toy_registry, tmp_path)) == ["ada", *others]


def test_file_in_a_student_directory_may_have_any_name(toy_registry, write_download):
    assert list(
        list_students(toy_registry, write_download(["ada/hw_1_2_final.zip", "bo/neighbours.ipynb"]))
    ) == ["ada", "bo"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["A_12_assignsubmission_file/a.py", "Bo_12_assignsubmission_file/a.py"], "same id"),
        (["ada_1_501_a.py", "bo_1_502_a.py", "cy_2_503_a.py"], "'ada_1' and 'bo_1'"),
        (["ada.zip", "late/bo.zip", "late/cy.zip"], "'late' seems to contain several"),
        (
            ["A/ada/neighbours.ipynb", "A/bo/neighbours.ipynb", "B/cy/neighbours.ipynb"],
            "'ada', 'bo'",
        ),
        (
            ["ada_neighbours.ipynb", "ada_outliers.ipynb"],
            "'ada_neighbours.ipynb', 'ada_outliers.ipynb'",
        ),
        (["ada.zip", "Ada (1).zip"], "may be one student"),
        (["ada_20270115_0930_hw.zip", "ada_20270116_1432_hw.zip"], "may be one student"),
        ([f"ada_attempt_2026-01-0{n}-15-30-00_{n}.zip" for n in (1, 2)], "may be one student"),
        ([f"Bo Li - Sep 2{n}, 2024 926 PM/hw.zip" for n in (1, 2)], "may be one student"),
        ([f"7-9 - {name} - Sep 2, 2024 926 PM/a.py" for name in ("Ada", "Bo")], "same id"),
        ([f"hw-submissions/hw-{name}.zip" for name in ("A/ada", "A/bo", "B/cy")], "several"),
        ([f"hw-submissions/hw-ada-2027-01-1{n}/gaps.py" for n in (1, 2)], "may be one student"),
        ([f"hw-submissions/{name}/gaps.py" for name in ("hw-ada", "hw-bo", "ada")], "may be one"),
        (["ada_1_501_a.py", "bo_2_502_a.py", "ada_1.zip"], "may be one student"),
    ],
)
def test_ambiguous_layout_is_rejected_with_the_file_names(
    toy_registry, write_download, names, expected
):
    with pytest.raises(CourseError, match=expected):
        list_students(toy_registry, write_download(names))


def test_class_zip_inside_a_directory_is_rejected(toy_registry, tmp_path):
    (tmp_path / "all.zip").write_bytes(build_zip({"ada_1_501_a.py": "", "bo_2_502_a.py": ""}))
    with pytest.raises(CourseError, match="several submissions"):
        list_students(toy_registry, tmp_path)
