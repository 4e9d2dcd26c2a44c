"""From bytes to a table, and from tables to files."""
