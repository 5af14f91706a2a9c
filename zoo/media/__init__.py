"""Photos, raw frames, radiance maps and video as numpy arrays. Nothing here imports torch."""
