"""One parser for each file format. Each yields the blocks that a reader of the file sees."""
