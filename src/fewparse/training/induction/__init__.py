"""The teachers of `--model induced`: trees from plain text, without a network."""
