// On the review page: the span boxed on a crop of its page, which is fetched before its card comes up.

import { editor } from "../workbench/editor/editor.js";
import { bindKeys } from "../workbench/editor/keys.js";
import { find, session } from "../workbench/editor/page.js";
import { extentOf } from "../workbench/editor/passage.js";
import { request } from "../workbench/editor/requests.js";
import { deck } from "../workbench/review/deck.js";
import { stage } from "../workbench/review/stage.js";
import { Leaf, revealDraft } from "./leaf.js";

/** @import { LeafData } from "./leaf.js" */
/** @import { Part } from "../workbench/editor/passage.js" */

const CARDS_AHEAD = 4;
const LINE_PX = { least: 15, most: 26 }; // The page fills the crop's width if its lines are then between these.
const ZOOM = { step: 1.3, least: 0.4, most: 4 };

/** @type {WeakMap<HTMLElement, Crop>} By its figure. An undone card comes back with its crop. */
const crops = new WeakMap();
let zoom = 1;

class Crop {
	/** @type {Leaf[]} */
	#leaves = [];
	/** The stretch that was asked for last. */
	#asked = "";
	#isFetching = false;

	/** @param {HTMLElement} figure See templates/originals/crop.html. */
	constructor(figure) {
		this.figure = figure;
		this.pane = find(".pane", figure);
		this.#fetch([Number(figure.dataset.start), Number(figure.dataset.end)]);
	}

	/** Draws the draft, and asks for more of the page once an edge has left the crop. */
	follow({ centre = false } = {}) {
		const { draft } = editor;
		if (!draft || !this.figure.isConnected) return;
		for (const leaf of this.#leaves) leaf.drawDraft();
		if (centre) this.#resize(draft.parts);
		if (!this.pane.querySelector(".dragging")) revealDraft(this.pane, { always: centre });
		const [start, end] = extentOf(draft.parts);
		const isShown = (/** @type {number} */ at) =>
			this.#leaves.some((leaf) => leaf.framesOf([at, at + 1]).length);
		if (draft.moved && !(isShown(start) && isShown(end - 1))) this.#fetch([start, end]);
	}

	#resize(/** @type {Part[]} */ parts) {
		const paneWidth = this.pane.clientWidth;
		for (const leaf of this.#leaves) {
			const [line] = [...parts.flatMap((part) => leaf.framesOf(part)), ...leaf.words];
			const widthPerPixelOfLine = leaf.ratio / (line.bottom - line.top || 1);
			const [least, most] = [LINE_PX.least * widthPerPixelOfLine, LINE_PX.most * widthPerPixelOfLine];
			leaf.element.style.width = `${zoom * Math.min(Math.max(paneWidth, least), most)}px`;
		}
	}

	async #fetch(/** @type {Part} */ [start, end]) {
		const query = `start=${start}&end=${end}`;
		if (this.#isFetching || query === this.#asked) return;
		this.#isFetching = true;
		const { data } = await request(
			`${session.projectAddress}documents/${this.figure.dataset.document}/crop/?${query}`,
		);
		/** @type {(LeafData & {picture: string})[]} */
		const given = data?.leaves ?? [];
		const leaves = given.map((one) => {
			const leaf = new Leaf(one);
			leaf.picture.src = one.picture;
			return leaf;
		});
		await Promise.allSettled(leaves.map(({ picture }) => picture.decode()));
		this.#isFetching = false;
		this.#asked = query;
		if (leaves.length) this.#leaves = leaves;
		this.pane.replaceChildren(...this.#leaves.map((leaf) => leaf.element));
		const numbers = this.#leaves.map(({ number }) => number).join(" to ");
		find(".place", this.figure).textContent = numbers ? `Page ${numbers}` : "The page could not be shown.";
		this.figure.dataset.ready = "";
		this.follow({ centre: true });
	}
}

/** A card's crop, if its document has pages. The first call starts to fetch it. */
function cropOf(/** @type {{node: HTMLElement} | undefined} */ card) {
	const figure = /** @type {HTMLElement | null | undefined} */ (card?.node.querySelector(".crop"));
	if (figure && !crops.has(figure)) crops.set(figure, new Crop(figure));
	return figure ? crops.get(figure) : undefined;
}

function zoomBy(/** @type {number} */ factor) {
	zoom = Math.min(Math.max(zoom * factor, ZOOM.least), ZOOM.most);
	cropOf(stage.card)?.follow({ centre: true });
}

deck.changed.listen(() => deck.cards.slice(0, CARDS_AHEAD).forEach(cropOf));
stage.shown.listen((card) => cropOf(card)?.follow({ centre: true }));
editor.changed.listen(() => cropOf(stage.card)?.follow());
addEventListener("resize", () => zoomBy(1));
bindKeys(() => {
	const closer = () => zoomBy(ZOOM.step);
	return cropOf(stage.card) ? { "+": closer, "=": closer, "-": () => zoomBy(1 / ZOOM.step) } : {};
});
