"""Making dual-exposure captures and haze, on batches of tensors."""
