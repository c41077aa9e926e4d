// Draws the draft in a card's passage, among the spans around it.

import { editor } from "../editor/editor.js";
import { selectOn } from "../editor/gestures.js";
import { element, find, findAll } from "../editor/page.js";
import { extentOf } from "../editor/passage.js";
import { onSameLine, TextView } from "../editor/text.js";

/** @import { Draft, Neighbour } from "../editor/draft.js" */
/** @import { Box } from "../editor/page.js" */
/** @import { Part, Passage } from "../editor/passage.js" */

export const HINT_LETTERS = "abcdefghijklmnopqrstuvwxyz";
const HINT_WIDTH_PX = 14;
const HANDLE_HEIGHT_PX = 30;
const SCROLL_MARGIN_PX = 40;

export class PassageView {
	/**
	 * @param {HTMLElement} card It has a .passage that holds a .text and an .overlay.
	 * @param {Passage} passage
	 * @param {{shown: Part, sentence: Part}} stretches What to show at first, and what of that is not dimmed.
	 */
	constructor(card, passage, { shown, sentence }) {
		/** @type {Part} */
		this.shown = shown;
		this.sentence = sentence;
		this.text = new TextView(passage, {
			element: find(".passage", card),
			paragraph: find(".text", card),
			frame: find(".overlay", card),
		});
		editor.text = this.text;
		selectOn(this.text);
	}

	showAll(passage = this.text.passage) {
		this.text.passage = passage;
		this.shown = [passage.start, passage.end];
	}

	/**
	 * @param {Draft} draft
	 * @param {Neighbour[]} neighbours
	 */
	draw(draft, neighbours) {
		const { text, sentence } = this;
		const [first, last] = extentOf(draft.parts);
		if (first < this.shown[0] || last > this.shown[1]) this.showAll();
		const [from, to] = this.shown;
		const [marked, original] = [draft.pieces.flat(), draft.original.parts];
		const stretches = [
			this.shown,
			sentence,
			...marked,
			...original,
			...neighbours.flatMap(({ parts }) => parts),
		];
		const cuts = [...new Set(stretches.flat())].filter((at) => from <= at && at <= to).sort((a, b) => a - b);
		text.draw(cuts, (start, end) => {
			const covers = (/** @type {Part} */ part) => part[0] <= start && end <= part[1];
			const unchanged = covers(sentence) ? "" : "far";
			const node = element(marked.some(covers) ? "mark" : "span", {
				className: original.some(covers) ? "was" : unchanged,
			});
			const neighbour = neighbours.find(({ parts }) => parts.some(covers));
			if (neighbour) node.title = neighbour.label;
			return node;
		});
		text.paragraph.classList.toggle("cut-before", from > 0);
		text.paragraph.classList.toggle("cut-after", to < text.passage.documentLength);
		text.frame.replaceChildren(...editor.handles(), ...this.#hints(draft));
		editor.laidOut.send({ text, spans: neighbours });
	}

	/** Scrolls the passage, never the page, until the active edge is in view. */
	reveal({ centre = false } = {}) {
		const box = this.text.element;
		const handles = findAll(".handle", box);
		const active = handles.find((handle) => handle.matches(".active"));
		if (!active) return;
		if (centre) {
			const [top, bottom] = [handles[0].offsetTop, handles[handles.length - 1].offsetTop + HANDLE_HEIGHT_PX];
			box.scrollTop = (top + bottom - box.clientHeight) / 2;
		}
		const least = active.offsetTop + HANDLE_HEIGHT_PX + SCROLL_MARGIN_PX - box.clientHeight;
		box.scrollTop = Math.min(Math.max(box.scrollTop, least), active.offsetTop - SCROLL_MARGIN_PX);
	}

	#hints(/** @type {Draft} */ { hints = [], active }) {
		const isEnd = active % 2 === 1;
		/** @type {Pick<Box, "left" | "top"> | undefined} */
		let previous;
		return hints.flatMap((at, index) => {
			const edge = this.text.edgeAt(at, isEnd);
			if (!edge) return [];
			const box = { left: edge.left, top: edge.top };
			if (previous && onSameLine(previous, box) && Math.abs(box.left - previous.left) < HINT_WIDTH_PX) {
				box.left = previous.left + HINT_WIDTH_PX;
			}
			previous = box;
			const className = `hint ${isEnd ? "end" : "start"}`;
			return element("span", { className, text: HINT_LETTERS[index], box, data: { at } });
		});
	}
}
