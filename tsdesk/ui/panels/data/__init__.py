"""The Data dock: column list, value table and series selector."""
