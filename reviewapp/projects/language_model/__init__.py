"""The site's language model: where it is, who set it up, and a trial of it."""
