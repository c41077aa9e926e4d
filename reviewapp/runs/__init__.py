"""Taking documents through the engines, and storing and routing what they find."""
