"""The HDR networks."""
