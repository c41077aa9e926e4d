"""What an erasure does to what engines said."""

from reviewapp.documents.erasers import Erasing, eraser, nothing_to_erase
from reviewapp.runs.models import Call, Pass, Reply, Run

nothing_to_erase(Run, Pass, because="They hold the engines' settings, and ids.")


@eraser(Call, Reply)
def erase_replies(erasing: Erasing) -> None:
    Call.objects.filter(document__among=erasing.ids).update(output="", request="", response="")
    Reply.objects.filter(document__among=erasing.ids).delete()
