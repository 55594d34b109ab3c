"""The marking app: a local web application for marking the submissions in a graded directory."""
