"""Programs made of many small blocks, as the second stages of scenarios are."""
