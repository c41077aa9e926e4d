// The document beside its record: its pages, or its text, with every value marked on it.

import { Pages } from "../../originals/pane.js";
import { Draft } from "../editor/draft.js";
import { editor } from "../editor/editor.js";
import { selectOn } from "../editor/gestures.js";
import { element, find, findAll, session } from "../editor/page.js";
import { extentOf, Passage, sameParts } from "../editor/passage.js";
import { Shelf } from "../editor/storage.js";
import { TextView } from "../editor/text.js";
import { callReview } from "../review/deck.js";

/** @import { Mark } from "../../originals/leaf.js" */
/** @import { Spot } from "../editor/gestures.js" */
/** @import { Part } from "../editor/passage.js" */
/** @import { RecordData } from "./record.js" */

const REACH = 20_000; // Characters that are fetched on each side of a place in a long text.
const NEAR_PX = 16;
const preferences = new Shelf("localStorage", "");

/** A record's edits are read all together, so the editor has nothing to ask about. */
class CellDraft extends Draft {
	get moved() {
		return false;
	}
}

export class Source {
	/** @type {Mark[]} */
	#marks = [];
	/** @type {Part[]} */
	#parts = [];
	#isEditable = false;
	#isFetching = false;

	/** @param {RecordData} card */
	constructor({ node, document, passage }) {
		this.node = find(".record-source", node);
		this.document = document;
		const box = find(".record-text", node);
		const parts = { element: box, paragraph: find(".text", box), frame: find(".overlay", box) };
		this.text = new TextView(new Passage(passage), parts);
		selectOn(this.text);
		const [pane] = findAll(".pane", node);
		/** @type {Pages | undefined} */
		this.pages = pane && new Pages(pane, `${session.projectAddress}documents/${document}/`);
		pane?.addEventListener("pointerover", (event) => {
			const at = this.pages?.leafAt(event.target)?.spotAt(event)?.on;
			if (at !== undefined && !this.passage.holds([[at, at + 1]])) this.fetchAround(at);
		});
	}

	get passage() {
		return this.text.passage;
	}

	get #showsText() {
		return !this.pages || Boolean(preferences.get("recordAsText"));
	}

	open() {
		editor.text = this.text;
		this.node.classList.toggle("as-text", this.#showsText);
		this.pages?.watch();
	}

	toggle() {
		preferences.put("recordAsText", !this.#showsText);
		this.open();
		this.draw();
		this.reveal();
	}

	/**
	 * @param {Mark[]} marks
	 * @param {Part[]} parts The chosen ones.
	 * @param {boolean} isEditable
	 */
	show(marks, parts, isEditable) {
		[this.#marks, this.#parts, this.#isEditable] = [marks, parts, isEditable];
		const { draft, editable } = editor;
		const isOpen =
			draft?.passage === this.passage && sameParts(draft.parts, parts) && editable === isEditable;
		if (!isOpen && (draft || parts.length)) {
			const original = { document: this.document, parts, label: "" };
			editor.open(parts.length ? new CellDraft(this.passage, original) : null, { editable: isEditable });
		}
		this.draw();
	}

	draw() {
		this.pages?.drawMarks(this.#marks);
		this.pages?.drawDraft();
		if (this.#showsText) this.#drawText();
	}

	/**
	 * Whether a pointer is on the character that is nearest to it, and not in the margin.
	 * @param {Spot} spot
	 * @param {PointerEvent} event
	 */
	isOnAWord({ on }, event) {
		const leaf = this.pages?.leafAt(document.elementFromPoint(event.x, event.y));
		return (leaf ? leaf.distanceTo(event) : this.text.distanceToEdge(event, on, false)) < NEAR_PX;
	}

	/** Brings the chosen parts into view, or else an offset. */
	async reveal(at = this.#parts[0]?.[0]) {
		if (at === undefined) return;
		if (!this.#showsText) this.pages?.reveal(at);
		if (!this.passage.holds(this.#parts.length ? this.#parts : [[at, at]])) await this.fetchAround(at);
		const [box, [word]] = [this.text.element, this.#showsText ? this.text.boxes(at, at + 1) : []];
		const isInView =
			word && word.top > box.scrollTop && word.top + 3 * word.height < box.scrollTop + box.clientHeight;
		if (word && !isInView) box.scrollTop = word.top - box.clientHeight / 3;
	}

	async fetchAround(/** @type {number} */ at) {
		if (this.#isFetching) return;
		this.#isFetching = true;
		const end = Math.max(
			at + REACH,
			this.#parts.length ? Math.min(extentOf(this.#parts)[1], at + 4 * REACH) : 0,
		);
		const { status, data } = await callReview("context", {
			document: this.document,
			start: Math.max(at - REACH, 0),
			end,
		});
		this.#isFetching = false;
		if (status !== 200) return;
		this.text.passage = new Passage(data);
		if (editor.text === this.text) this.show(this.#marks, this.#parts, this.#isEditable);
	}

	/** In a long text, goes on from one end of what is shown. */
	async turn(/** @type {number} */ way) {
		const at = way > 0 ? this.passage.end - 1 : this.passage.start;
		await this.fetchAround(at);
		this.text.element.scrollTop =
			(this.text.boxes(at, at + 1)[0]?.top ?? 0) - this.text.element.clientHeight / 2;
	}

	#drawText() {
		const { text, passage } = this;
		const marks = [{ parts: this.#parts, status: "chosen" }, ...this.#marks.toReversed()].filter(
			({ status }) => status !== "lit",
		);
		const edges = [passage.start, passage.end, ...marks.flatMap(({ parts }) => parts.flat())];
		const cuts = [...new Set(edges)].filter((at) => passage.start <= at && at <= passage.end);
		text.draw(
			cuts.sort((a, b) => a - b),
			(start, end) => {
				const mark = marks.find(({ parts }) => parts.some((part) => part[0] <= start && end <= part[1]));
				const node = element(mark?.status === "chosen" ? "mark" : "span", { className: mark?.status });
				if (mark?.tag && mark.parts[0][0] === start) node.dataset.tag = mark.tag;
				return node;
			},
		);
		text.frame.replaceChildren(...editor.handles());
		find("[data-key=earlier]", this.node).hidden = passage.start === 0;
		find("[data-key=later]", this.node).hidden = passage.end === passage.documentLength;
	}
}
