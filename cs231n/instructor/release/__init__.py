"""Build handouts: the copies of the course, without solutions, that students receive."""
