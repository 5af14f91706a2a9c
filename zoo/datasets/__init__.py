"""Finding examples in data folders, and reading them."""
