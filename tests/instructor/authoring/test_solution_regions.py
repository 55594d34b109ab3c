"""Finding the regions between solution markers."""

import pytest

from cs231n._support.errors import CourseError
from cs231n.instructor.authoring.solution_regions import find_solution_regions


@pytest.mark.parametrize(
    "source, line_number",
    [
        ("x\n### BEGIN SOLUTION\ny", 2),
        ("### END SOLUTION", 1),
        ("### BEGIN SOLUTION\n### BEGIN SOLUTION\n### END SOLUTION", 2),
        ("### BEGIN SOLUTOIN\n### END SOLUTOIN", 1),
        ("### BEIGN SOLUTION\n### EDN SOLUTION", 1),
        ("x\n# begin solution\n# end solution", 2),
        ("x = 1  ### BEGIN SOLUTION", 1),
    ],
)
def test_error_gives_the_line_of_an_invalid_marker(source, line_number):
    with pytest.raises(CourseError, match=f"a.py, line {line_number}:"):
        find_solution_regions(source, "a.py")
