"""The HTML pages made from results: each student's feedback, and the class report."""
