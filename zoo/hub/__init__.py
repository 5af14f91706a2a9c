"""Publishing models to the Hugging Face Hub. Reading them back is in `zoo.registry.hub`."""
