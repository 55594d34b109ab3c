"""Store the points and comments that markers enter, and compute students' grades from them."""
