"""A published release: its manifest, its seal, its tokenizers and its questions' titles."""
