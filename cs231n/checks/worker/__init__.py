"""The subprocess that runs student code and returns the results, which the parent process checks.

This package imports no installed `cs231n`. The student's code and its support modules arrive as
text, so a copy of the course can never supply a solution in place of the student's.
"""
