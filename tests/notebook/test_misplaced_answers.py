"""An answer outside its answer cell is still found for the marker."""

import pytest

from cs231n.notebook.parsing import Cell, extract_answers, hash_line


@pytest.mark.parametrize("index, text", [(3, "It is the product."), (0, "Q1a: the product.")])
def test_misplaced_answer_is_extracted_on_request(index, text):
    template = ["**Question 1a.** Why?", "**Answer 1a.**", "### Next", "**Answer 1b.** Mine."]
    cells = [
        Cell("markdown", source, set()) for source in [*template[:index], text, *template[index:]]
    ]
    line_hashes = set(map(hash_line, template[:3]))
    assert extract_answers(cells, line_hashes) == {"q1a": "", "q1b": "Mine."}
    assert extract_answers(cells, line_hashes, include_misplaced=True) == {
        "q1a": text,
        "q1b": "Mine.",
    }
