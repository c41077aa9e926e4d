"""The log of requests to language models: what was sent, what came back, and what it cost."""
