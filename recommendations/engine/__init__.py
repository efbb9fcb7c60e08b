"""Tables in, tables out. Nothing here imports Django."""
