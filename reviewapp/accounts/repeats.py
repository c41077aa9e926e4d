"""A form that is sent again, by a reload or a double click, is not acted on again.

Each time a page is drawn, its forms get a newly masked CSRF token. So the same body is the same sending.
"""

import hashlib
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any
from urllib.parse import urljoin

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from reviewapp.accounts.models import SentForm
from reviewapp.db.rows import query

View = Callable[..., HttpResponse]

_REMEMBERED = timedelta(days=7)
_REPEATED = "That was already done, and was not done again. A link or a secret is shown only the first time."


def once(page: str = "") -> Callable[[View], View]:
    """For a view that a member has been let into. `page` is where a repeat leads, from the view's address."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *arguments: Any, **named: Any) -> HttpResponse:
            if "csrfmiddlewaretoken" not in request.POST:
                return view(request, *arguments, **named)
            digest = hashlib.sha256(ascii((request.path, sorted(request.POST.lists()))).encode()).hexdigest()
            with transaction.atomic():
                query("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", digest)  # A repeat waits here.
                if sent := SentForm.objects.filter(digest=digest).first():
                    if not sent.led_to:
                        messages.warning(request, _REPEATED)
                    return redirect(sent.led_to or urljoin(request.path, page))
                response = view(request, *arguments, **named)
                if response.status_code >= 400:
                    return response
                SentForm.objects.create(digest=digest, led_to=response.get("Location", ""))
            SentForm.objects.filter(created_at__lt=timezone.now() - _REMEMBERED).delete()
            return response

        return guarded

    return decorate
