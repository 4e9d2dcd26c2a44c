"""Self-contained documents, and the words that they share with the pages."""
