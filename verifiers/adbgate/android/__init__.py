"""Android's topics: for each, its queries, their parsers and the values that they give."""
