"""Building lexicons, and training bases and adapters."""
