"""Who the students are: rosters, and which of them a name stands for."""
