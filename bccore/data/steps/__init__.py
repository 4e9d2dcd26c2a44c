"""Shaping a study: joining tables, making columns, choosing patients and counting rows."""
