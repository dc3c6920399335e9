"""Work coming in, from wherever it comes: screened, matched to students and kept as attempts."""
