"""What an erasure does to this app's table."""

from reviewapp.documents.erasers import nothing_to_erase
from reviewapp.workbench.models import TeamFigures

nothing_to_erase(TeamFigures, because="They are counts and times.")
