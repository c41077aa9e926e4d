"""Word's bound content controls. On opening, Word fills each from data that is stored beside the document."""

import re
from functools import cached_property
from typing import Any

from lxml import etree

from extraction.formats.documents.officexml import Package, attribute, child, is_on, name_of

_BUILT_IN = {
    "{6C3C8BC8-F283-45AE-878A-BAB7291924A1}": "docprops/core.xml",
    "{6668398D-A668-4E3E-A5EB-62B293D839F1}": "docprops/app.xml",
}
_ITEM = re.compile(r"customxml/item(\d+)\.xml")
_PREFIX = re.compile(r"""xmlns:([\w.-]+)\s*=\s*['"]([^'"]+)""")
# Word writes a plain path. Any other expression could take very long to work out.
_PLAIN_PATH = re.compile(r"/?(/@?[\w.:*-]+(\[(\d+|@[\w.:-]+=('[^']*'|\"[^\"]*\"))\])?)+(/text\(\))?")
_NOT_TEXT = ("picture", "repeatingSection", "docPartObj", "group")


class Bindings:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._trees: dict[str, Any] = {}

    def refresh(self, control: Any) -> bool:
        """Put a control's data in place of its saved text. Return whether the two may differ."""
        settings, content = child(control, "sdtPr"), child(control, "sdtContent")
        binding = child(settings, "dataBinding")
        if binding is None or content is None or any(name_of(one) in _NOT_TEXT for one in settings):
            return False
        if not _PLAIN_PATH.fullmatch(attribute(binding, "xpath") or "/none"):
            return True
        value = self._value(binding)
        if value is None or (not value.strip() and is_on(child(settings, "showingPlcHdr"))):
            return False
        if (box := child(settings, "checkbox")) is not None:
            return is_on(child(box, "checked")) != (value.strip() in ("1", "true"))
        if (date := attribute(child(settings, "date"), "fullDate")) and date[:10] == value[:10]:
            return False
        if child(settings, "date") is not None and re.match(r"\d{4}-\d\d-\d\dT", value):
            value = value[:10]
        for choice in settings.iter("{*}listItem"):
            if attribute(choice, "value") == value:
                value = attribute(choice, "displayText") or value
                break
        if "<pkg:package" in value[:500]:  # Formatted text is stored as a whole document.
            value = "".join(re.findall(r"<w:t(?: [^>]*)?>([^<]*)", value))
            return _letters(value) != _letters("".join(text.text or "" for text in content.iter("{*}t")))
        return _replace_text(content, value)

    @cached_property
    def _stores(self) -> dict[str, str]:
        """The part of each store, keyed by the store's id."""
        stores = dict(_BUILT_IN)
        for item in filter(None, map(_ITEM.fullmatch, self._package.parts)):
            related = dict(self._package.relations(item[0]).values())
            described = self._package.tree(related.get("customXmlProps", f"customxml/itemprops{item[1]}.xml"))
            stores[(attribute(described, "itemID") or item[0]).upper()] = item[0]
        return stores

    def _value(self, binding: Any) -> str | None:
        """None if nothing is stored there, and Word then keeps the saved text."""
        store = self._stores.get((attribute(binding, "storeItemID") or "").upper())
        prefixes = dict(_PREFIX.findall(attribute(binding, "prefixMappings") or ""))
        for part in [store] if store else self._stores.values():  # With no such store, Word tries each.
            try:
                if part not in self._trees:
                    self._trees[part] = self._package.tree(part)
                tree = self._trees[part]
                found = (
                    [] if tree is None else tree.xpath(attribute(binding, "xpath") or "", namespaces=prefixes)
                )
            except etree.LxmlError:
                continue
            if found:
                return str(found[0]) if isinstance(found[0], str) else "".join(found[0].itertext())
        return None


def _letters(text: str) -> str:
    return "".join(text.split())


def _replace_text(content: Any, value: str) -> bool:
    """Return whether that changed anything."""
    texts = list(content.iter("{*}t"))
    if _letters("".join(text.text or "" for text in texts)) == _letters(value):
        return False
    if not texts:
        run = etree.SubElement(next(content.iter("{*}p"), content), "r")
        texts = [etree.SubElement(run, "t")]
    for text in texts:
        text.text = ""
    texts[0].text = value
    return True
