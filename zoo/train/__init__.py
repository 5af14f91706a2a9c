"""One trainer for both tasks."""
