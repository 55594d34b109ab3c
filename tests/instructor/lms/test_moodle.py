"""The grade upload and the feedback zip, as Moodle imports them."""

from copy import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cs231n._support.errors import CourseError
from cs231n.instructor.lms.interface import GradeResult
from tests.helpers.lms_export import (
    GERMAN_WORKSHEET,
    PARTICIPANTS,
    create_moodle_result,
    discover_results,
)
from tests.helpers.lms_fakes import FakeMoodle, read_zip
from tests.helpers.submissions import read_csv_rows

FINAL_TOTALS = st.none() | st.integers(0, 100)
GROUP_NAMES = ["Group A", "Team 1-2", "Team 2-1", "R&D_12", "Ann & Bob", "Bo Li", "🐍", "🐢"]


@given(
    st.lists(st.integers(12, 16), min_size=5, max_size=5),
    st.none() | st.permutations(GROUP_NAMES),
    st.dictionaries(st.sampled_from(list(PARTICIPANTS)), FINAL_TOTALS),
    st.booleans(),
    st.booleans(),
)
def test_grades_and_pages_reach_their_owners(
    exporter, teams, names, final_totals, was_blind, is_blind
):
    groups = names and {  # The group ids deliberately equal participant ids.
        team: (
            name,
            [
                participant
                for participant, own_team in zip(PARTICIPANTS, teams, strict=True)
                if own_team == team
            ],
        )
        for team, name in zip(PARTICIPANTS, names, strict=False)
    }
    lms = FakeMoodle(PARTICIPANTS, 50, groups, was_blind)
    directories = {participant: lms.get_directory_name(participant) for participant in PARTICIPANTS}
    totals_by_directory = {
        directories[participant]: total for participant, total in final_totals.items()
    }
    lms.is_blind = was_blind and is_blind  # Revealed identities cannot be hidden again.
    results = [create_moodle_result(*pair) for pair in totals_by_directory.items()]
    exporter.write_grades(lms.download_gradebook(), results)
    assert lms.upload_grades(exporter.upload_path) == []
    assert lms.grades == {
        participant: totals_by_directory[directory] / 2
        for participant, directory in directories.items()
        if totals_by_directory.get(directory) is not None
    }
    exporter.write_feedback(lms.download_gradebook(), results)
    assert lms.upload_feedback(exporter.zip_path) == {
        participant: directories[participant] for participant in lms.grades
    }


@pytest.mark.parametrize(
    "directories, groups, is_blind, expected_text",
    [
        (["Bo Li_12"], {7: ("A", [12])}, False, 'Participant 12 is "Jane Doe"'),
        (["Old name_12"], {12: ("New name", [13])}, False, "No Moodle group"),
        (["Old name_12"], {12: ("New name", [13])}, True, "No Moodle group"),
        (["AB_12"], {12: ("A/B", [13]), 13: ("AB", [14])}, False, "several groups"),
        (["A_12", "A_13"], {12: ("A", [14])}, False, "2 submissions (A_12, A_13)"),
    ],
)
def test_submission_with_an_uncertain_owner_is_omitted(
    exporter, directories, groups, is_blind, expected_text
):
    lms = FakeMoodle(PARTICIPANTS, groups=groups, is_blind=is_blind)
    assert expected_text in exporter.write_grades(
        lms.download_gradebook(), [create_moodle_result(directory, 80) for directory in directories]
    )
    assert read_csv_rows(exporter.upload_path) == []


@pytest.mark.parametrize("directory", ["A-Jane Doe_12", "Participant 12_12"])
def test_member_copy_and_blind_marking_name_match_one_participant(exporter, directory):
    lms = FakeMoodle(PARTICIPANTS, groups={7: ("A", [12, 13])})
    exporter.write_grades(lms.download_gradebook(), [create_moodle_result(directory, 80)])
    assert lms.upload_grades(exporter.upload_path) == [] and lms.grades == {12: 80}


@pytest.fixture
def stale_download(exporter):
    """A Moodle fake, and a worksheet that was downloaded before two of its grades changed."""
    lms = FakeMoodle(PARTICIPANTS)
    lms.grades[14] = 1
    download = lms.download_gradebook()
    exporter.write_grades(download, [create_moodle_result("Jane Doe_12", 60)])
    lms.upload_grades(exporter.upload_path)
    lms.grades[14] = 2
    return lms, download


def test_correction_from_a_stale_worksheet_needs_the_moodle_option(exporter, stale_download):
    lms, download = stale_download
    report = exporter.write_grades(download, [create_moodle_result("Jane Doe_12", 70)])
    assert "new download" in report and "Allow updating records" in report
    assert lms.upload_grades(exporter.upload_path) == [12]
    assert lms.upload_grades(exporter.upload_path, allow_newer=True) == [] and lms.grades == {
        12: 70,
        14: 2,
    }


def test_correction_from_a_new_worksheet_is_accepted(exporter, stale_download):
    lms, _ = stale_download
    assert "Jane Doe: 60.00 becomes 80" in exporter.write_grades(
        lms.download_gradebook(), [create_moodle_result("Jane Doe_12", 80)]
    )
    assert lms.upload_grades(exporter.upload_path) == [] and lms.grades == {12: 80, 14: 2}


def test_grade_is_capped_at_the_maximum(exporter):
    lms = FakeMoodle(PARTICIPANTS, 50)
    report = exporter.write_grades(
        lms.download_gradebook(),
        [create_moodle_result("Jane Doe_12", 104), create_moodle_result("Bo Li_14", 100)],
    )
    lms.upload_grades(exporter.upload_path)
    assert lms.grades == {12: 50, 14: 50} and "that maximum:\n  Jane Doe: 52\nNot" in report


@pytest.mark.parametrize("column", [None, "Bestwertung", "Status"])
def test_non_english_worksheet_needs_the_column_option(exporter, column):
    with pytest.raises(CourseError, match=r'--column.*"Bewertung"'):
        exporter.write_grades(GERMAN_WORKSHEET, [], column)


@pytest.mark.parametrize("directory", ["Jane Doe_12", "Teilnehmerin_12", "Participant_12"])
def test_non_english_worksheet_is_filled_in(exporter, directory):
    exporter.write_grades(GERMAN_WORKSHEET, [create_moodle_result(directory, 61.5)], "Bewertung")
    assert exporter.upload_path.read_text("utf-8-sig") == GERMAN_WORKSHEET.replace(";;", ";6,15;")


@pytest.mark.parametrize("name", ["Jane Doe", "Teilnehmer/in12"])
@pytest.mark.parametrize("directory", ["Rot_12", "Rot_99"])
def test_non_english_team_worksheet_needs_a_group_header(exporter, name, directory):
    download, team = (
        GERMAN_WORKSHEET.replace("Jane Doe", name),
        [create_moodle_result(directory, 50)],
    )
    with pytest.raises(CourseError, match='header "Group"'):
        exporter.write_grades(download, team, "Bewertung")
    exporter.write_grades(download.replace("Gruppe", "Group"), team, "Bewertung")
    assert ";Rot;5;" in exporter.upload_path.read_text("utf-8-sig")


@pytest.mark.parametrize("is_blind", [False, True])
@pytest.mark.parametrize("team", ["Team 1_12", "Team 1_99"])
def test_team_worksheet_without_a_group_column_is_rejected(exporter, is_blind, team):
    with pytest.raises(CourseError, match="no Group column"):
        exporter.write_grades(
            FakeMoodle(PARTICIPANTS, is_blind=is_blind).download_gradebook(),
            [create_moodle_result(team, 80)],
        )
    assert not exporter.upload_path.exists()


@pytest.mark.parametrize(("team", "expected"), [([12, 13, 14, 15], {16: 80}), ([12], {})])
def test_default_group_is_graded_only_if_it_has_one_member(
    exporter, registry, tmp_path, team, expected
):
    lms = FakeMoodle(PARTICIPANTS, groups={16: ("A", team)})
    file_name = f"{lms.get_directory_name(16)}_assignsubmission_file/a.py"
    report = exporter.write_grades(
        lms.download_gradebook(), discover_results(registry, tmp_path, [file_name], [80])
    )
    lms.upload_grades(exporter.upload_path)
    assert lms.grades == expected and ("--partner" in report) == (not expected)


@pytest.mark.parametrize(
    "result",
    [
        create_moodle_result("李 明_16", 80),
        GradeResult("Default group", "moodle", "0", "graded", 80),
    ],
)
def test_page_without_a_group_id_never_reaches_another_team(exporter, result):
    lms = FakeMoodle(PARTICIPANTS, groups={16: ("A", [12, 13, 14, 15])})
    report = exporter.write_feedback(lms.download_gradebook(), [result])
    assert lms.upload_feedback(exporter.zip_path) == {} and "by hand:\n  李 明" in report


@pytest.mark.parametrize("include_drafts", [False, True])
def test_draft_is_exported_only_with_include_drafts(exporter, include_drafts):
    lms, results = FakeMoodle(PARTICIPANTS), [create_moodle_result("Jane Doe_12", 80)]
    lms.statuses[12] = "Draft (not submitted) - 5 mins late"
    report = exporter.write_grades(lms.download_gradebook(), results, include_drafts=include_drafts)
    exporter.write_feedback(lms.download_gradebook(), results, include_drafts=include_drafts)
    lms.upload_grades(exporter.upload_path)
    assert len(lms.grades) == len(lms.upload_feedback(exporter.zip_path)) == include_drafts
    assert ("--include-drafts" in report) != include_drafts


@pytest.mark.parametrize(("is_blind", "name"), [(False, "AB C D"), (True, "Participant")])
def test_feedback_directory_names_follow_moodles_rules(exporter, is_blind, name):
    lms = FakeMoodle({12: "A/B_C\x01D"}, is_blind=is_blind)
    exporter.write_feedback(
        lms.download_gradebook(), [create_moodle_result(lms.get_directory_name(12), 1)]
    )
    assert list(read_zip(exporter.zip_path)) == [f"{name}_12_assignsubmission_file/feedback.html"]


@pytest.mark.parametrize(("delimiter", "name"), [(",", "Comma"), (";", "Semicolon")])
def test_upload_steps_give_the_order_and_the_separator(exporter, delimiter, name):
    report = exporter.write_grades(
        FakeMoodle(PARTICIPANTS).download_gradebook().replace(",", delimiter),
        [create_moodle_result("Jane Doe_12", 1)],
    )
    grades, feedback = report.splitlines()[-2:]
    assert f"upload.csv and set the separator to {name}" in grades and "feedback.zip" in feedback


def create_commented_result(student, comment):
    return replace(create_moodle_result(student, 80), comment=comment, max_total=100)


@pytest.mark.parametrize("comment", ["-4: late", "<b>x</b> if a<b &amp; c", 'Schön, "Jo";\n\n=1'])
def test_comment_is_displayed_verbatim(exporter, comment):
    lms, results = FakeMoodle(PARTICIPANTS), [create_commented_result("Jane Doe_12", comment)]
    exporter.write_grades(lms.download_gradebook(), results)
    lms.upload_grades(exporter.upload_path)
    assert lms.render_comment(12) == f"80 of 100 points.\n{comment}"
    assert "Replaces" not in exporter.write_grades(lms.download_gradebook(), results)


def test_comment_entered_in_moodle_is_kept_or_reported(exporter):
    lms = FakeMoodle(PARTICIPANTS)
    lms.comments = {12: "See me", 14: "- good", 15: "<i>Fine</i>", 16: "Not final"}
    comments = {"Jane Doe_12": "Well done", "Bo Li_14": "", "Bo Li_15": " "}
    report = exporter.write_grades(
        lms.download_gradebook(), [create_commented_result(*pair) for pair in comments.items()]
    )
    lms.upload_grades(exporter.upload_path)
    shown = [lms.render_comment(participant) for participant in (12, 14, 15, 16)]
    assert shown == ["80 of 100 points.\nWell done", "- good", "Fine", "Not final"]
    assert 'into its row):\n  Jane Doe: "See me"\nThese' in report
    assert "lose any formatting:\n  Bo Li\n" in report


def test_comment_column_is_not_guessed_in_other_languages(exporter):
    report = exporter.write_grades(
        GERMAN_WORKSHEET, [create_commented_result("Jane Doe_12", "Gut")], "Bewertung"
    )
    assert "No comments were filled in" in report and "Gut" not in exporter.upload_path.read_text(
        "utf-8"
    )


def test_comments_are_unchanged_if_none_is_new(exporter):
    lms = FakeMoodle(PARTICIPANTS)
    lms.comments[12] = "<b>See me</b>"
    exporter.write_grades(lms.download_gradebook(), [create_commented_result("Jane Doe_12", "")])
    lms.upload_grades(exporter.upload_path)
    assert lms.comments == {12: "<b>See me</b>"}


def test_withdrawn_comment_is_removed(exporter):
    lms = FakeMoodle(PARTICIPANTS)
    for comment in ("-10%: Submitted late.", ""):
        exporter.write_grades(
            lms.download_gradebook(), [create_commented_result("Jane Doe_12", comment)]
        )
        lms.upload_grades(exporter.upload_path)
    assert lms.render_comment(12) == "80 of 100 points."
