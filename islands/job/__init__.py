"""The job: its schema, and its check against the table."""
