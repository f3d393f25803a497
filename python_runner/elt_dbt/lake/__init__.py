"""The lake: its storage, its file formats and the folders of its landings."""
