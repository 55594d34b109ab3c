"""Exchange files with a learning management system (LMS).

To add an LMS, write a module that defines an `interface.Lms`, and list it in `supported.py`.
"""
