"""Reading the text in a picture of a page. Nothing here is imported until a scan is met."""
