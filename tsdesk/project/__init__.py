"""The project document and its storage."""
