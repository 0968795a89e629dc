"""From no trees to a parser: choosing sentences, bracketing them, and knowing when to stop."""
