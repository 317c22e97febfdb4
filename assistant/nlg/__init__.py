"""Natural language generation: render the policy's system acts as text."""
