"""The formats that hold spans, each with its reader beside its writer."""
