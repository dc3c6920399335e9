"""Who is in a cohort and its groups, and the spreadsheets that say so."""
