"""One module for each screen: what it shows, and what its forms do to the study."""
