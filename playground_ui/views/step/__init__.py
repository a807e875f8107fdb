"""The Step page: strategies side by side, one token at a time."""
