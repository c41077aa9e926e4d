from reviewapp.documents.erasers import nothing_to_erase
from reviewapp.quality.models import Inspection, Member, Pile

nothing_to_erase(Pile, Member, Inspection, because="They hold ids, labels and figures.")
