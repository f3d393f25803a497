"""PostgreSQL's logical decoding, through a publication and a slot of one name."""
