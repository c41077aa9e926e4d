"""What is learned from decisions about an engine's spans: a confidence, and habitual corrections."""
