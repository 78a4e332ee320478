"""Small helpers, under the names that Salt gives them."""
