"""The record screen: one document's cells beside its page, approved together."""
