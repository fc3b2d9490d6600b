"""A plan as one offline page, or as a picture."""
