"""Which of a file's rows are the header, which are entries, and what the others are."""
