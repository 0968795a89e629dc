"""Plain text: reading, tokenising and batching. Nothing here needs torch."""
