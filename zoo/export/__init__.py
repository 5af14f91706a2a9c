"""Converting networks to other runtimes, and proving that the result is right."""

from .pipeline import Report, export

__all__ = ["Report", "export"]
