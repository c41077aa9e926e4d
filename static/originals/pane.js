// A document's pages, one under another, with boxes on them.

import { editor } from "../workbench/editor/editor.js";
import { findAll } from "../workbench/editor/page.js";
import { request } from "../workbench/editor/requests.js";
import { Leaf, revealDraft } from "./leaf.js";

/** @import { Mark } from "./leaf.js" */

const ZOOMS = [0.5, 0.75, 1, 1.5, 2, 3, 4]; // At 1, a page is as wide as its pane.
const CLOSE_FROM_PX = 1600; // A page that is drawn wider than this gets a finer picture.

let zoom = matchMedia("(max-width: 40rem)").matches ? 2 : 1;

export class Pages {
	/** @type {Map<Element, {leaf: Leaf, start: number, end: number, isAsked: boolean}>} By the leaf's element. */
	#sheets = new Map();
	/** @type {Mark[]} */
	#marks = [];
	#watcher;

	/**
	 * @param {HTMLElement} pane See templates/originals/pane.html.
	 * @param {string} address The document's.
	 */
	constructor(pane, address) {
		this.pane = pane;
		this.address = address;
		// Only the pages in view are fetched, so the last of a long file opens as fast as the first.
		this.#watcher = new IntersectionObserver(
			(entries) => {
				for (const { isIntersecting, target } of entries) if (isIntersecting) this.#load(target);
			},
			{ root: pane, rootMargin: "50% 0px" },
		);
		for (const slot of findAll("[data-number]", pane)) {
			const [number, ratio, start, end] = ["number", "ratio", "start", "end"].map((key) =>
				Number(slot.dataset[key]),
			);
			const leaf = new Leaf({ number, ratio, band: [0, 1], words: [] });
			slot.append(leaf.element);
			this.#sheets.set(leaf.element, { leaf, start, end, isAsked: false });
		}
	}

	get leaves() {
		return [...this.#sheets.values()].map(({ leaf }) => leaf);
	}

	leafAt(/** @type {EventTarget | null} */ target) {
		return this.leaves.find(({ element }) => target instanceof Node && element.contains(target));
	}

	/** Has the pages in view loaded, or loaded finer. */
	watch() {
		this.close();
		this.pane.style.setProperty("--zoom", `${zoom}`);
		for (const output of findAll("#zoom")) output.textContent = `${zoom * 100}%`;
		for (const node of this.#sheets.keys()) this.#watcher.observe(node);
	}

	close() {
		this.#watcher.disconnect();
	}

	/** Loads the page that holds an offset, before it is on show. */
	fetch(/** @type {number} */ at) {
		const leaf = this.#holding(at);
		if (leaf) this.#load(leaf.element).then(() => leaf.picture.decode().catch(() => undefined));
	}

	drawMarks(/** @type {Mark[]} */ marks) {
		this.#marks = marks;
		for (const leaf of this.leaves) leaf.drawMarks(marks);
	}

	drawDraft() {
		for (const leaf of this.leaves) leaf.drawDraft();
	}

	/** Brings the draft into view, or else the page that holds an offset. */
	reveal(/** @type {number} */ at) {
		if (revealDraft(this.pane)) return;
		const [page, view] = [this.#holding(at)?.element.parentElement, this.pane.getBoundingClientRect()];
		const box = page?.getBoundingClientRect();
		if (box && (box.top > view.top || box.bottom < view.bottom)) this.pane.scrollBy(0, box.top - view.top);
	}

	/** What is in the middle of the pane stays there. */
	zoom(/** @type {number} */ way) {
		const { pane } = this;
		const across = (pane.scrollLeft + pane.clientWidth / 2) / pane.scrollWidth;
		const down = (pane.scrollTop + pane.clientHeight / 2) / pane.scrollHeight;
		zoom = ZOOMS[ZOOMS.indexOf(zoom) + way] ?? zoom;
		this.watch();
		pane.scrollTo(
			across * pane.scrollWidth - pane.clientWidth / 2,
			down * pane.scrollHeight - pane.clientHeight / 2,
		);
	}

	#holding(/** @type {number} */ at) {
		return [...this.#sheets.values()].findLast(({ start }) => start <= at)?.leaf;
	}

	async #load(/** @type {Element} */ node) {
		const sheet = this.#sheets.get(node);
		if (!sheet) return;
		const { leaf, start, end } = sheet;
		const address = `${this.address}pages/${leaf.number}/`;
		const isClose =
			node.clientWidth * devicePixelRatio > CLOSE_FROM_PX || leaf.picture.src.includes("close=");
		const picture = `${address}picture/${isClose ? "?close=true" : ""}`;
		if (leaf.picture.getAttribute("src") !== picture) leaf.picture.src = picture;
		if (sheet.isAsked) return;
		sheet.isAsked = true;
		const { data } = await request(address);
		sheet.isAsked = Boolean(data?.words);
		if (!sheet.isAsked) return;
		leaf.takeWords(data.words);
		leaf.element.dataset.ready = "";
		if (!node.isConnected) return;
		leaf.drawMarks(this.#marks);
		leaf.drawDraft();
		const at = editor.draft?.edges[0] ?? -1;
		if (start <= at && at < end) revealDraft(this.pane);
	}
}
