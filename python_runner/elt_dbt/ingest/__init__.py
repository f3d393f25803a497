"""Takes the tables from outside the warehouse through the lake and their stages."""
