import gzip
import re
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders

from tests.cast import marked


@pytest.mark.parametrize("page", ["review/", "documents/{id}/", "imports/"])
@pytest.mark.parametrize("field", ["", "one"])
def test_a_page_loads_at_most_60_kb_of_gzipped_script(cast, page, field):
    cast.project.labels.update(field=field)
    upload = cast.upload(marked("Pay $5.", "$5"))
    html = cast.browser().get(f"/projects/deals/{page.format(id=upload.documents.get().id)}").text
    scripts = set(re.findall(r'"/static/([^"]+\.js)"', html))
    assert len(scripts) > 2
    assert sum(len(gzip.compress(Path(finders.find(name)).read_bytes())) for name in scripts) < 60_000
