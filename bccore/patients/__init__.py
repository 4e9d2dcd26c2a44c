"""New patients: reading them, their risks and flags, and what-if."""
