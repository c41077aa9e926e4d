// A picture of a page, or of a band across one, on which spans are boxed and words can be picked.

import { editor } from "../workbench/editor/editor.js";
import { selectOn } from "../workbench/editor/gestures.js";
import { element } from "../workbench/editor/page.js";

/** @import { Point, Spot } from "../workbench/editor/gestures.js" */
/** @import { Part } from "../workbench/editor/passage.js" */

/** @typedef {{left: number, top: number, right: number, bottom: number}} Frame In shares of the page. */
/** @typedef {{parts: Part[], status: string, tag?: string}} Mark */
/** @typedef {Frame & {start: number, end: number, line: number}} Word */

/**
 * @typedef {object} LeafData See reviewapp/originals/leaves.py.
 * @property {number} number
 * @property {number} ratio The whole page's width over its height.
 * @property {[top: number, bottom: number]} band
 * @property {number[][]} words Each word's start, end, line, left, top, right and bottom.
 */

const OTHER_LINE_WEIGHT = 4; // A pointer beside a line means that line, rather than a nearer word above it.

export class Leaf {
	picture = element("img");
	/** @type {Word[]} In the order of the text. */
	words = [];
	#marks = element("div");
	#draft = element("div");

	/** @param {LeafData} data */
	constructor({ number, ratio, band, words }) {
		this.number = number;
		this.ratio = ratio;
		this.band = band;
		this.takeWords(words);
		this.picture.alt = `Page ${number} of the original`;
		this.picture.draggable = false;
		this.element = element("div", { className: "leaf", data: { page: number } });
		this.element.style.aspectRatio = `${ratio / (band[1] - band[0])}`;
		this.element.append(this.picture, this.#marks, this.#draft);
		selectOn(this);
	}

	takeWords(/** @type {LeafData["words"]} */ rows) {
		this.words = rows.map(([start, end, line, left, top, right, bottom]) => ({
			start,
			end,
			line,
			left,
			top,
			right,
			bottom,
		}));
	}

	/**
	 * One for each line. Within a word, each character is taken to be as wide as any other.
	 * @param {Part} part
	 * @returns {Frame[]}
	 */
	framesOf([start, end]) {
		/** @type {Map<number, Frame>} */
		const lines = new Map();
		for (const word of this.words.filter((one) => one.start < end && start < one.end)) {
			const line = lines.get(word.line) ?? { left: 1, top: 1, right: 0, bottom: 0 };
			lines.set(word.line, {
				left: Math.min(line.left, across(word, start)),
				top: Math.min(line.top, word.top),
				right: Math.max(line.right, across(word, end)),
				bottom: Math.max(line.bottom, word.bottom),
			});
		}
		return [...lines.values()];
	}

	/** @returns {Spot | undefined} */
	spotAt(/** @type {Point} */ point) {
		const { word, atX } = this.#nearest(point);
		if (!word) return undefined;
		const share = Math.min(Math.max((atX - word.left) / (word.right - word.left || 1), 0), 1);
		const at = word.start + share * (word.end - word.start);
		const line = this.words
			.filter((other) => other.line === word.line && editor.text?.passage.hasRightToLeft)
			.map(({ start, end, left, right }) => ({ start, end, x: (left + right) / 2 - atX }));
		return { at: Math.round(at), on: Math.min(Math.floor(at), word.end - 1), line };
	}

	/** In pixels, to the nearest word. */
	distanceTo(/** @type {Point} */ point) {
		return this.#nearest(point).least;
	}

	#nearest(/** @type {Point} */ { x, y }) {
		const shown = this.element.getBoundingClientRect();
		const pageHeight = shown.width / this.ratio;
		const [atX, atY] = [(x - shown.left) / shown.width, this.band[0] + (y - shown.top) / pageHeight];
		const distances = this.words.map(
			({ left, top, right, bottom }) =>
				Math.max(left - atX, atX - right, 0) * shown.width +
				Math.max(top - atY, atY - bottom, 0) * pageHeight * OTHER_LINE_WEIGHT,
		);
		const least = distances.reduce((one, other) => Math.min(one, other), Infinity);
		return { word: this.words.at(distances.indexOf(least)), least, atX };
	}

	drawMarks(/** @type {Mark[]} */ marks) {
		const boxes = (this.words.length ? marks : []).flatMap(({ parts, status, tag }) => {
			const own = this.#boxes(parts, `boxed ${status}`);
			if (tag && own.length) own[0].dataset.tag = tag;
			return own;
		});
		this.#marks.replaceChildren(...boxes);
	}

	/** Boxes the draft as it now stands, with a handle on each of its edges. */
	drawDraft() {
		const { draft } = editor;
		const boxes = this.#boxes(draft?.pieces.flat() ?? [], "boxed chosen");
		const edges = draft && editor.editable && !draft.cut ? draft.edges : [];
		const handles = edges.flatMap((at, index) => {
			const isEnd = index % 2 === 1;
			const [frame] = this.framesOf(isEnd ? [at - 1, at] : [at, at + 1]);
			if (!frame) return [];
			const side = isEnd ? frame.right : frame.left;
			const className = `grip${index === draft?.active ? " active" : ""}`;
			return this.#placed(element("span", { className, data: { edgeIndex: index } }), {
				...frame,
				left: side,
				right: side,
			});
		});
		this.#draft.replaceChildren(...boxes, ...handles);
	}

	/**
	 * @param {Part[]} parts
	 * @param {string} className
	 */
	#boxes(parts, className) {
		return parts
			.flatMap((part) => this.framesOf(part))
			.map((frame) => this.#placed(element("span", { className }), frame));
	}

	/**
	 * @param {HTMLElement} node
	 * @param {Frame} frame
	 */
	#placed(node, { left, top, right, bottom }) {
		const height = this.band[1] - this.band[0];
		const shares = {
			left,
			top: (top - this.band[0]) / height,
			width: right - left,
			height: (bottom - top) / height,
		};
		for (const [side, share] of Object.entries(shares)) node.style.setProperty(side, `${share * 100}%`);
		return node;
	}
}

/**
 * Where an offset stands across the page, or else the nearer end of the word.
 * @param {Word} word
 * @param {number} at
 */
function across({ start, end, left, right }, at) {
	return left + ((right - left) * (Math.min(Math.max(at, start), end) - start)) / (end - start);
}

/**
 * Scrolls a pane, and never the window, so that the draft is in its middle. Of a draft that is too large for
 * it, the active edge is. Gives whether the draft is drawn in the pane at all.
 * @param {HTMLElement} pane
 * @param {{always?: boolean}} options Unless `always`, a draft that is in view is left where it is.
 */
export function revealDraft(pane, { always = false } = {}) {
	const boxes = [...pane.querySelectorAll(".chosen")].map((node) => node.getBoundingClientRect());
	if (!boxes.length) return false;
	const view = pane.getBoundingClientRect();
	const edge = pane.querySelector(".grip.active")?.getBoundingClientRect() ?? boxes[0];

	/** @type {(low: "left" | "top", high: "right" | "bottom") => number} */
	function shift(low, high) {
		const whole = [Math.min(...boxes.map((box) => box[low])), Math.max(...boxes.map((box) => box[high]))];
		const room = 0.9 * (view[high] - view[low]);
		const [from, to] = whole[1] - whole[0] <= room ? whole : [edge[low], edge[high]];
		const margin = Math.min(edge.height, room / 18);
		const isInView = from >= view[low] + margin && to <= view[high] - margin;
		return isInView && !always ? 0 : (from + to - view[low] - view[high]) / 2;
	}

	pane.scrollBy(shift("left", "right"), shift("top", "bottom"));
	return true;
}
