"""Context-free grammars: reading, auditing, sampling and parsing."""
