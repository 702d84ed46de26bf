"""One module a method: its settings, networks, phases and losses."""
