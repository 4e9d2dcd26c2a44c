"""The dashboard's server: who may come in, and what is kept for each visitor."""
