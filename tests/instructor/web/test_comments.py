"""The library of reusable comments."""

from hypothesis import given
from hypothesis import strategies as st

from cs231n.instructor.gradebook.marks import Event
from cs231n.instructor.web.comments import CommentLibrary, join_comments

COMMENT_TEXTS = st.lists(
    st.sampled_from(["One.", "Two.", "Three.\n\nFour."]), max_size=3, unique=True
)


@given(st.lists(st.tuples(st.sampled_from("abc"), COMMENT_TEXTS, st.sampled_from([None, 0, 1, 2]))))
def test_marking_never_changes_a_comment_index_or_shared_points(marks):
    library, indices, shared_points = CommentLibrary([]), {}, {}
    for event_id, (student, texts, points) in enumerate(marks, 1):
        changes = {"comment": join_comments(texts), "points": points}
        library.apply_event(Event(student, "q1a", changes, 2, "", event_id - 1, id=event_id))
        assert join_comments(c.text for c in library.by_student[student]) == changes["comment"]
        for comment in library.comments:
            assert indices.setdefault(comment.text, comment.index) == comment.index
            if comment.has_points and len(comment.student_keys) > 1:
                shared_points.setdefault(comment.index, comment.definition.points)
        assert {i: library.comments[i].definition.points for i in shared_points} == shared_points
