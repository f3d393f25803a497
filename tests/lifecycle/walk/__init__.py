"""The random walk: a model of the expected histories, a project, and a simulated user."""
