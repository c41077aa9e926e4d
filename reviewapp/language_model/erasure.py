"""What an erasure does to this app's tables."""

from reviewapp.documents.erasers import nothing_to_erase
from reviewapp.language_model.models import SavedServer

nothing_to_erase(SavedServer, because="It holds a server's address and key.")
