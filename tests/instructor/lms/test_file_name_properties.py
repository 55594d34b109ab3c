"""Property tests of the parsing of LMS file names."""

from hypothesis import given
from hypothesis import strategies as st

from cs231n.instructor.lms.supported import parse_lms_file_names


@given(
    st.dictionaries(
        st.integers(1, 10**7),
        st.tuples(
            st.text("abcü", min_size=1),
            st.booleans(),
            st.builds("{}{}".format, st.text("012_"), st.sampled_from(["_hw.zip", "text.html"])),
        ),
        min_size=1,
    )
)
def test_canvas_ids_are_parsed_for_any_file_name(uploads):
    expected = {
        f"{name}{'_LATE' * late}_{user}_{7654321 + n}_{file}": (str(user), late, file)
        for n, (user, (name, late, file)) in enumerate(uploads.items())
    }
    result = parse_lms_file_names(expected)
    assert {name: (p.lms_id, p.is_late, p.file_name) for name, p in result.items()} == expected


@given(
    st.lists(st.datetimes().map(lambda t: t.replace(2027, day=min(t.day, 28))), min_size=1),
    st.sampled_from(
        ["%Y%m%d_%H%M", "%Y_%m_%d", "%d_%m_%Y", "%y%m%d_%H%M%S", "%d%m%Y_%H%M", "4410_%Y%m%d"]
    ),
)
def test_timestamps_are_not_parsed_as_canvas_ids(times, date_format):
    assert not parse_lms_file_names(
        [f"s{n}_{time:{date_format}}_hw.zip" for n, time in enumerate(times)]
    )


def test_date_with_a_zero_padded_day_and_a_two_digit_month_is_not_parsed_as_canvas_ids():
    assert not parse_lms_file_names(["ada_01_10_2027_hw.zip", "bo_02_11_2027_hw.zip"])
