"""The special tokens: sentence start, sentence end and the unknown token."""

START = "<s>"
END = "</s>"
UNKNOWN = "<unk>"
