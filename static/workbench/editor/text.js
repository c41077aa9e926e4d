// Text on the screen, and the way between its offsets and its pixels.
// A place on the screen becomes an offset only by way of a segment's own start.

import { element } from "./page.js";
import { RIGHT_TO_LEFT } from "./passage.js";

/** @import { Character, Point, Spot } from "./gestures.js" */
/** @import { Box } from "./page.js" */
/** @import { Passage } from "./passage.js" */

/** @typedef {{node: HTMLElement, start: number, end: number}} Segment */

const SAME_LINE_PX = 6;
const TOUCHING_PX = 2;
const OTHER_LINE_WEIGHT = 100; // A place on the pointer's own line is nearer than any on another.
const LONGEST_RUN = 200; // Where directions mix, the browser's caret may be at the far end of a run.

/** @type {(one: {top: number}, other: {top: number}) => boolean} */
export const onSameLine = (one, other) => Math.abs(one.top - other.top) < SAME_LINE_PX;

/** @type {(point: Point, box: Box) => number} */
function distance({ x, y }, { left, top, width, height }) {
	return Math.max(left - x, x - left - width, 0) + OTHER_LINE_WEIGHT * Math.max(top - y, y - top - height, 0);
}

export class TextView {
	/** @type {Segment[]} */
	segments = [];

	/**
	 * @param {Passage} passage
	 * @param {object} elements
	 * @param {HTMLElement} elements.element What takes the pointer's events.
	 * @param {HTMLElement} elements.paragraph What holds the text, and nothing else.
	 * @param {HTMLElement} elements.frame What boxes are measured from.
	 */
	constructor(passage, { element, paragraph, frame }) {
		this.passage = passage;
		this.element = element;
		this.paragraph = paragraph;
		this.frame = frame;
	}

	/**
	 * Shows the text from the first cut to the last, with one element between each two.
	 * @param {number[]} cuts In order.
	 * @param {(start: number, end: number) => HTMLElement} makeNode
	 */
	draw(cuts, makeNode = () => element("span")) {
		this.segments = cuts.slice(1).map((end, index) => {
			const [start, node] = [cuts[index], makeNode(cuts[index], end)];
			node.textContent = this.passage.slice(start, end);
			return { node, start, end };
		});
		this.paragraph.replaceChildren(...this.segments.map(({ node }) => node));
	}

	get start() {
		return this.segments[0].start;
	}

	get end() {
		return this.segments[this.segments.length - 1].end;
	}

	get isRightToLeft() {
		return this.paragraph.matches(":dir(rtl)");
	}

	/**
	 * The boxes of as much of a stretch as is shown: one for each run on each line.
	 * @param {number} start
	 * @param {number} end
	 */
	boxes(start, end) {
		/** @type {Box[]} */
		const runs = [];
		if (!this.segments.length || Math.max(start, this.start) >= Math.min(end, this.end)) return runs;
		const range = new Range();
		range.setStart(...this.#positionOf(Math.max(start, this.start), false));
		range.setEnd(...this.#positionOf(Math.min(end, this.end), true));
		const origin = this.frame.getBoundingClientRect();
		for (const { x, y, width, height } of range.getClientRects()) {
			const box = { left: x - origin.x, top: y - origin.y, width, height };
			const run = runs.findLast(
				(other) =>
					onSameLine(other, box) &&
					box.left < other.left + other.width + TOUCHING_PX &&
					other.left < box.left + width + TOUCHING_PX,
			);
			if (run) {
				const right = Math.max(run.left + run.width, box.left + width);
				run.left = Math.min(run.left, box.left);
				run.width = right - run.left;
			} else if (width || !runs.length) {
				runs.push(box);
			}
		}
		return runs;
	}

	/**
	 * Where an edge is drawn: against the character inside it, on whichever side the writing puts it.
	 * @param {number} at
	 * @param {boolean} isEnd
	 * @returns {Box | undefined} A box with no width.
	 */
	edgeAt(at, isEnd) {
		const inside = isEnd ? at - 1 : at;
		const box = this.#boxOfCharacter(inside);
		if (!box) return undefined;
		const onTheRight = isEnd !== this.runsLeftwards(inside);
		return { ...box, left: box.left + (onTheRight ? box.width : 0), width: 0 };
	}

	/** Whether the character at an offset is in a run that is written from right to left. */
	runsLeftwards(/** @type {number} */ at) {
		if (!this.passage.hasRightToLeft) return false;
		const [start, end] = this.passage.characterAt(at);
		const character = this.passage.slice(start, end);
		if (/\p{N}/u.test(character)) return false;
		if (/\p{L}/u.test(character)) return RIGHT_TO_LEFT.test(character);
		// Punctuation and spaces have no direction of their own, so see where their neighbours were put.
		const [before, own, after] = [start - 1, start, end].map((place) => this.#boxOfCharacter(place));
		/** @type {(left?: Box, right?: Box) => boolean} */
		const touch = (left, right) =>
			Boolean(left && right && onSameLine(left, right) && Math.abs(left.left + left.width - right.left) < 1);
		return touch(own, before) || touch(after, own);
	}

	/** @returns {Spot | undefined} */
	spotAt(/** @type {Point} */ point) {
		const caret = this.#caretAt(point);
		if (caret === undefined) return undefined;
		const local = this.#inFrame(point);
		const { hasRightToLeft } = this.passage;
		const near = this.#charactersAround(caret, hasRightToLeft ? LONGEST_RUN : 1);
		const [under] = near.toSorted((a, b) => distance(local, a.box) - distance(local, b.box));
		/** @type {Character[]} */
		const line = near
			.filter(({ box }) => box.width && onSameLine(box, under.box))
			.map(({ start, end, box }) => ({ start, end, x: box.left + box.width / 2 - local.x }));
		const [start, end] = this.passage.characterAt(under?.start ?? caret);
		const nearerToEnd = this.distanceToEdge(point, end, true) < this.distanceToEdge(point, start, false);
		return { at: nearerToEnd ? end : start, on: start, line: hasRightToLeft ? line : undefined };
	}

	/**
	 * @param {number} offset
	 * @param {number} reach
	 */
	#charactersAround(offset, reach) {
		const found = [];
		for (let at = offset - reach; at < offset + reach; ) {
			const [start, end] = this.passage.characterAt(at);
			const box = this.#boxOfCharacter(start);
			if (box) found.push({ start, end, box });
			at = end;
		}
		return found;
	}

	/**
	 * @param {Point} point
	 * @param {number} at
	 * @param {boolean} isEnd
	 */
	distanceToEdge(point, at, isEnd) {
		const edge = this.edgeAt(at, isEnd);
		return edge ? distance(this.#inFrame(point), edge) : Infinity;
	}

	#inFrame(/** @type {Point} */ { x, y }) {
		const origin = this.frame.getBoundingClientRect();
		return { x: x - origin.x, y: y - origin.y };
	}

	/** @returns {Box | undefined} */
	#boxOfCharacter(/** @type {number} */ at) {
		const boxes = this.boxes(...this.passage.characterAt(at));
		return boxes.find((box) => box.width) ?? boxes[0];
	}

	#caretAt(/** @type {Point} */ { x, y }) {
		const position = document.caretPositionFromPoint?.(x, y);
		const range = position ? undefined : document.caretRangeFromPoint?.(x, y); // Safari's name for it.
		const text = position?.offsetNode ?? range?.startContainer;
		const segment = this.segments.find(({ node }) => node.firstChild === text);
		if (!segment) return undefined;
		const units = position?.offset ?? range?.startOffset;
		return segment.start + [...this.passage.slice(segment.start, segment.end).slice(0, units)].length;
	}

	/**
	 * The text node of an offset, and how many UTF-16 units into it that is.
	 * @param {number} at
	 * @param {boolean} isEnd At a cut, an end belongs to the segment before it.
	 * @returns {[Node, number]}
	 */
	#positionOf(at, isEnd) {
		const inside = isEnd ? at - 1 : at;
		let [low, high] = [0, this.segments.length - 1];
		while (low < high) {
			const middle = Math.floor((low + high) / 2);
			if (inside < this.segments[middle].end) high = middle;
			else low = middle + 1;
		}
		const { node, start } = this.segments[low];
		return [node.firstChild ?? node, this.passage.unitsBetween(start, at)];
	}
}
