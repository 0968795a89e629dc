"""The heads that put function tags, empty elements and indices on a skeleton."""
