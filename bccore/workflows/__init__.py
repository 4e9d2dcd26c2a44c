"""The options and verbs behind the command line, the Python interface and the pages."""
