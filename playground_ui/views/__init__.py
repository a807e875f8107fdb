"""One subpackage per page, with its data, charts, controls and styles."""
