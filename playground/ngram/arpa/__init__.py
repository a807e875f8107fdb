"""The ARPA back-off format: `writer` writes it, and `parser` and `builder` read it for `model`."""
