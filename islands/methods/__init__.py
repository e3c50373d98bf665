"""The island kinds. Each paper has a folder, which holds its search and its objective."""
