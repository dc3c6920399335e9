"""The parts of `jeton erase`: finding a person in text, in databases and in exports."""
