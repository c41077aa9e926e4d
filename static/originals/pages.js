// In the document view: the section's pages beside its text, with every span on them.

import { view } from "../workbench/document/view.js";
import { editor } from "../workbench/editor/editor.js";
import { bindKeys } from "../workbench/editor/keys.js";
import { find, findAll } from "../workbench/editor/page.js";
import { Shelf } from "../workbench/editor/storage.js";
import { Pages } from "./pane.js";

/** @import { Leaf } from "./leaf.js" */

const ROOM_FOR_BOTH = "(min-width: 70rem)";

const preferences = new Shelf("localStorage", "");
let isOpen = Boolean(preferences.get("pages") ?? matchMedia(ROOM_FOR_BOTH).matches);
/** @type {Pages | undefined} */
let pages;

/** A page may run on into another section. Its words there can be picked once that section is on show. */
function keepInSection(/** @type {Leaf} */ leaf) {
	const onPointerDown = (/** @type {PointerEvent} */ event) => {
		const at = leaf.spotAt(event)?.on;
		if (at === undefined || event.button || view.text.passage.holds([[at, at + 1]])) return;
		event.stopImmediatePropagation();
		const item = view.setup.item ? `&item=${view.setup.item}` : "";
		if (!view.hasUnsavedEdit && event.pointerType === "mouse") view.go(`${view.address}?at=${at}${item}`);
	};
	leaf.element.addEventListener("pointerdown", onPointerDown, { capture: true });
}

function arrange() {
	if (!pages) return;
	find("#pages").hidden = !isOpen;
	find("#show-pages").setAttribute("aria-pressed", `${isOpen}`);
}

function toggle() {
	isOpen = !isOpen;
	preferences.put("pages", isOpen);
	arrange();
	pages?.reveal(editor.draft?.edges[0] ?? view.setup.at);
}

view.shown.listen(({ at }) => {
	pages?.close();
	const [pane] = findAll("#pages .pane");
	pages = pane && new Pages(pane, view.address);
	pages?.leaves.forEach(keepInSection);
	pages?.drawMarks(view.marks);
	pages?.watch();
	arrange();
	pages?.reveal(editor.draft?.edges[0] ?? at);
});
editor.laidOut.listen(() => pages?.drawMarks(view.marks));

let revealed = "";
editor.changed.listen((draft) => {
	pages?.drawDraft();
	const place = `${draft?.edges}`;
	if (draft && place !== revealed && !pages?.pane.querySelector(".dragging")) pages?.reveal(draft.edges[0]);
	revealed = place;
});
bindKeys(() => {
	const closer = () => pages?.zoom(1);
	return pages ? { t: toggle, ...(isOpen && { "+": closer, "=": closer, "-": () => pages?.zoom(-1) }) } : {};
});
