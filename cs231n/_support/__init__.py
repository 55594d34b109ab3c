"""Low-level utilities for paths, files, threads and errors. They import no other cs231n code."""
