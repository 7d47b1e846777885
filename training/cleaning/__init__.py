"""Auditing and cleaning corpora."""
