"""Write grades.csv, marks.csv, the feedback pages and the class report."""
