"""The review: checks, findings and the report."""
