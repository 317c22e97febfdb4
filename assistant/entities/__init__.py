"""Language-neutral entity types and parser combinators."""
