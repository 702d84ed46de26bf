"""Pure functions from texts to scores."""
