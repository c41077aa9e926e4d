"""A sentence in each language, which settles the language of a text that opens with it."""

GERMAN = "Wir danken für Ihre Bestellung. "
FRENCH = "Nous vous remercions de votre commande. "
DUTCH = "Bedankt voor uw bestelling. "
SPANISH = "Gracias por su pedido, que se envía hoy. "
ITALIAN = "Grazie per il vostro ordine. "
ENGLISH = "Thank you for your order. "
