"""Spanreview and Label Studio side by side. docs/reference/performance.md gives the method."""
