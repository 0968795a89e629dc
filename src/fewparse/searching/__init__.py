"""Finding nodes by their structure, with TGrep2 patterns."""
