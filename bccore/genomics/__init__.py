"""The gene test: how much of a gene assay can be told from the clinical record."""
