"""The Spec dock: a graphical builder and a text editor, as two views of one model spec."""
