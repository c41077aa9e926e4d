"""Apps that were merged into others. Only their migrations are here, by which older data is opened."""
