"""Quick dense methods that only guess which rows bind."""
