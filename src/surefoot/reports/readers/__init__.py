"""One reader for each kind of log. Each gives `RunLog`s, or raises `BadInput` if it finds nothing to use."""
