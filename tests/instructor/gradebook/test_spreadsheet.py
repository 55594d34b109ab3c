"""Writing CSV files that are safe to open in a spreadsheet."""

from hypothesis import given
from hypothesis import strategies as st

from cs231n.instructor.gradebook.spreadsheet import read_table, write_table
from tests.helpers.submissions import read_csv_rows


@given(st.lists(st.text(st.sampled_from("=+-@'\",; \t\naé李1.")), min_size=2, max_size=2))
def test_any_text_round_trips_without_becoming_a_formula(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    write_table(path, [["key", "a", "b"], ["k", *cells]])
    assert read_table(path, lambda row, _: "key" in row, "").rows == {2: ["k", *cells]}
    assert not any(cell.lstrip().startswith(("=", "@")) for cell in read_csv_rows(path)[0].values())
