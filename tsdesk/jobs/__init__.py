"""Tasks in worker processes, with progress and cancellation."""
