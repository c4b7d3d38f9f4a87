"""Which of two replies to one prompt is better."""
