"""CDC through PostgreSQL's logical decoding, with a publication and a slot of the same name."""
