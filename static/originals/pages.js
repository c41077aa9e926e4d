// In the document view: the section's pages beside its text, with every span on them.

import { view } from "../workbench/document/view.js";
import { editor } from "../workbench/editor/editor.js";
import { bindKeys } from "../workbench/editor/keys.js";
import { find, findAll } from "../workbench/editor/page.js";
import { request } from "../workbench/editor/requests.js";
import { Shelf } from "../workbench/editor/storage.js";
import { Leaf, revealDraft } from "./leaf.js";

const ZOOMS = [0.5, 0.75, 1, 1.5, 2, 3, 4]; // At 1, a page is as wide as its pane.
const CLOSE_FROM_PX = 1600; // A page that is drawn wider than this gets a finer picture.
const ROOM_FOR_BOTH = "(min-width: 70rem)";

const preferences = new Shelf("localStorage", "");
const state = { zoom: 1, isOpen: Boolean(preferences.get("pages") ?? matchMedia(ROOM_FOR_BOTH).matches) };
/** @type {Pages | undefined} */
let pages;

class Pages {
	/** @type {Map<Element, {leaf: Leaf, start: number, end: number, isAsked: boolean}>} By the leaf's element. */
	#sheets = new Map();

	/** @param {HTMLElement} pane See templates/originals/pages.html. */
	constructor(pane) {
		this.pane = pane;
		// Only the pages in view are fetched, so the last of a long file opens as fast as the first.
		const watcher = new IntersectionObserver(
			(entries) => {
				for (const { isIntersecting, target } of entries) if (isIntersecting) this.#load(target);
			},
			{ root: pane, rootMargin: "50% 0px" },
		);
		this.watcher = watcher;
		for (const slot of findAll("[data-number]", pane)) {
			const [number, ratio, start, end] = ["number", "ratio", "start", "end"].map((key) =>
				Number(slot.dataset[key]),
			);
			const leaf = new Leaf({ number, ratio, band: [0, 1], words: [] });
			slot.append(leaf.element);
			this.#sheets.set(leaf.element, { leaf, start, end, isAsked: false });
			this.#keepInSection(leaf);
		}
		this.watch();
	}

	/** Has the pages in view loaded, or loaded finer. */
	watch() {
		this.watcher.disconnect();
		for (const node of this.#sheets.keys()) this.watcher.observe(node);
	}

	drawMarks() {
		for (const { leaf } of this.#sheets.values()) leaf.drawMarks(view.marks);
	}

	drawDraft() {
		for (const { leaf } of this.#sheets.values()) leaf.drawDraft();
	}

	/** Brings the draft into view, or else the page that holds an offset. */
	reveal(/** @type {number} */ at) {
		if (revealDraft(this.pane)) return;
		const sheet = [...this.#sheets.values()].findLast(({ start }) => start <= at);
		const top = sheet?.leaf.element.parentElement?.getBoundingClientRect().top;
		if (top !== undefined) this.pane.scrollBy(0, top - this.pane.getBoundingClientRect().top);
	}

	async #load(/** @type {Element} */ node) {
		const sheet = this.#sheets.get(node);
		if (!sheet) return;
		const { leaf, start, end } = sheet;
		const address = `${view.address}pages/${leaf.number}/`;
		const isClose =
			node.clientWidth * devicePixelRatio > CLOSE_FROM_PX || leaf.picture.src.includes("close=");
		const picture = `${address}picture/${isClose ? "?close=true" : ""}`;
		if (leaf.picture.getAttribute("src") !== picture) leaf.picture.src = picture;
		if (sheet.isAsked) return;
		sheet.isAsked = true;
		const { data } = await request(address);
		sheet.isAsked = Boolean(data?.words);
		if (!sheet.isAsked || pages !== this) return;
		leaf.takeWords(data.words);
		leaf.drawMarks(view.marks);
		leaf.drawDraft();
		leaf.element.dataset.ready = "";
		const at = editor.draft?.edges[0] ?? -1;
		if (start <= at && at < end) revealDraft(this.pane);
	}

	/** A page may run on into another section. Its words there can be picked once that section is on show. */
	#keepInSection(/** @type {Leaf} */ leaf) {
		const onPointerDown = (/** @type {PointerEvent} */ event) => {
			const at = leaf.spotAt(event)?.on;
			if (at === undefined || event.button || view.text.passage.holds([[at, at + 1]])) return;
			event.stopImmediatePropagation();
			const item = view.setup.item ? `&item=${view.setup.item}` : "";
			if (!view.hasUnsavedEdit && event.pointerType === "mouse") view.go(`${view.address}?at=${at}${item}`);
		};
		leaf.element.addEventListener("pointerdown", onPointerDown, { capture: true });
	}
}

function arrange() {
	if (!pages) return;
	find("#pages").hidden = !state.isOpen;
	find("#show-pages").setAttribute("aria-pressed", `${state.isOpen}`);
	find("#zoom").textContent = `${state.zoom * 100}%`;
	pages.pane.style.setProperty("--zoom", `${state.zoom}`);
}

function toggle() {
	state.isOpen = !state.isOpen;
	preferences.put("pages", state.isOpen);
	arrange();
	pages?.reveal(editor.draft?.edges[0] ?? view.setup.at);
}

/** What is in the middle of the pane stays there. */
function zoom(/** @type {number} */ way) {
	if (!pages) return;
	const { pane } = pages;
	const across = (pane.scrollLeft + pane.clientWidth / 2) / pane.scrollWidth;
	const down = (pane.scrollTop + pane.clientHeight / 2) / pane.scrollHeight;
	state.zoom = ZOOMS[ZOOMS.indexOf(state.zoom) + way] ?? state.zoom;
	arrange();
	pane.scrollTo(
		across * pane.scrollWidth - pane.clientWidth / 2,
		down * pane.scrollHeight - pane.clientHeight / 2,
	);
	pages.watch();
}

view.shown.listen(({ at }) => {
	pages?.watcher.disconnect();
	const [pane] = findAll("#pages .pane");
	pages = pane && new Pages(pane);
	arrange();
	pages?.reveal(editor.draft?.edges[0] ?? at);
});
editor.laidOut.listen(() => pages?.drawMarks());

let revealed = "";
editor.changed.listen((draft) => {
	pages?.drawDraft();
	const place = `${draft?.edges}`;
	if (draft && place !== revealed && !pages?.pane.querySelector(".dragging")) pages?.reveal(draft.edges[0]);
	revealed = place;
});
bindKeys(() => {
	const zooming = state.isOpen ? { "+": () => zoom(1), "=": () => zoom(1), "-": () => zoom(-1) } : {};
	return pages ? { t: toggle, ...zooming } : {};
});
