"""Tables as spreadsheets save them: reading CSV and xlsx, and writing CSV."""
