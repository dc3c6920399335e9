"""From an instructor's lab to a release: checking, translating and publishing it."""
