"""The Python end of Brine's bridge. It runs a state tree's own modules for the Go program that started it."""
