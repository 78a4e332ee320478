"""The helpers that the modules of a state tree import from Salt. This package is written for Brine, and is not Salt."""
