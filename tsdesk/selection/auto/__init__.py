"""Automatic model selection: candidate specs for a response, and the recommended one."""
