"""The Compare page, which runs and measures every strategy of the list."""
