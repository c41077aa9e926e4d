// The draft that is being edited, and the keys that edit it: on the review page and in a document alike.

import { ask, askForLabel } from "./dialogs.js";
import { element, session } from "./page.js";
import { request } from "./requests.js";
import { Signal } from "./signal.js";
import { onSameLine } from "./text.js";

/** @import { Checked } from "./dialogs.js" */
/** @import { Draft, Reading } from "./draft.js" */
/** @import { Gestures } from "./gestures.js" */
/** @import { Commands, Press } from "./keys.js" */
/** @import { Part, Step } from "./passage.js" */
/** @import { TextView } from "./text.js" */

/** @typedef {{text: TextView, spans: {id: number | string, parts: Part[], label: string}[]}} Layout */

/** @type {Record<string, {step: Step, way: number}>} An arrow's way is along the page: 1 is to the right. */
const MOVES = {
	ArrowLeft: { step: "word", way: -1 },
	ArrowRight: { step: "word", way: 1 },
	",": { step: "character", way: -1 },
	".": { step: "character", way: 1 },
	"[": { step: "phrase", way: -1 },
	"]": { step: "phrase", way: 1 },
};
const READ_AFTER_MS = 40; // A held arrow key asks the server once, when it stops.

/**
 * @param {Draft} draft
 * @param {string} [value]
 */
function read({ document, parts, label, original }, value) {
	const { span } = original;
	return request(`${session.projectAddress}review/read/`, { document, span, parts, label, value });
}

class Editor {
	/** @type {Draft | null} */
	draft = null;
	/** @type {TextView | null} The text that the draft is drawn in. */
	text = null;
	/** @type {Gestures | null} What a tap or a drag means here. Every surface goes by it. */
	gestures = null;
	/** False while the draft is only there to be looked at. */
	editable = false;
	/** @type {Reading | undefined} Of the draft's present edges. It is missing until the server has read them. */
	reading;

	/** @type {Signal<Draft | null>} A draft was opened, edited or closed. */
	changed = new Signal();
	/** @type {Signal<Draft>} The reading has come. */
	described = new Signal();
	/** @type {Signal<Layout>} The text was drawn anew, so whatever lies over it must be too. */
	laidOut = new Signal();

	#readPlace = "";
	#readTimer = 0;

	/**
	 * @param {Draft | null} draft
	 * @param {{editable?: boolean}} options
	 */
	open(draft, { editable = true } = {}) {
		if (draft !== this.draft) this.#readPlace = "";
		this.draft = draft;
		this.editable = editable && draft !== null;
		this.#announce();
	}

	/** Every change to the draft goes through here, so that all who follow it hear of it. */
	edit(/** @type {(draft: Draft) => unknown} */ change) {
		if (!this.draft || !this.editable) return;
		change(this.draft);
		this.#announce();
	}

	/** @returns {Commands} */
	commands() {
		const { draft } = this;
		if (!draft || !this.editable) return {};
		return {
			...Object.fromEntries(Object.keys(MOVES).map((name) => [name, this.#move.bind(this)])),
			ArrowUp: () => this.edit(() => draft.switchEdge(-1)),
			ArrowDown: () => this.edit(() => draft.switchEdge(1)),
			p: () => this.edit(() => draft.addNextPart()),
			d: () => this.edit(() => draft.dropPart()),
			l: () => askForLabel((label) => this.edit(() => draft.relabel(label))),
			v: () => this.askForValue(draft),
		};
	}

	/** The handles of the draft's edges, placed from the text's frame. */
	handles() {
		const { draft, text } = this;
		if (!draft || !text || !this.editable) return [];
		const { cut, active } = draft;
		return draft.pieces.flat(2).flatMap((at, index) => {
			const isEnd = index % 2 === 1;
			const box = text.edgeAt(at, isEnd);
			if (!box) return [];
			const isActive = cut ? at === cut.end || at === cut.start : index === active;
			return element("span", {
				className: `handle ${isEnd ? "end" : "start"}${isActive ? " active" : ""}`,
				box: { left: box.left, top: box.top },
				data: cut ? { at } : { at, edgeIndex: index },
			});
		});
	}

	#announce() {
		this.#reread();
		this.changed.send(this.draft);
	}

	#reread() {
		const { draft } = this;
		const place = draft ? JSON.stringify([draft.edges, draft.label]) : "";
		if (place && place === this.#readPlace) return;
		this.#readPlace = place;
		clearTimeout(this.#readTimer);
		this.reading = draft?.moved ? undefined : draft?.original.reading;
		if (!draft?.moved) return;
		this.#readTimer = setTimeout(async () => {
			const { status, data } = await read(draft);
			if (status !== 200 || draft !== this.draft || place !== this.#readPlace) return;
			this.reading = data;
			this.described.send(draft);
		}, READ_AFTER_MS);
	}

	#move(/** @type {Press} */ { name, shift, fine, button }) {
		const side = button?.closest("[data-edge]")?.getAttribute("data-edge");
		const step = fine ? "character" : MOVES[name].step;
		const isArrow = name.startsWith("Arrow");
		const { way } = MOVES[name];
		this.edit((draft) => {
			if (draft.cut)
				return draft.moveCut(isArrow && this.text?.runsLeftwards(draft.cut.end - 1) ? -way : way);
			if (side) draft.active = draft.edgeOfActivePart(side === "end");
			const edge = shift ? draft.edgeOfActivePart(draft.active % 2 === 0) : draft.active;
			draft.moveEdge(
				edge,
				isArrow ? this.#stopAlongPage(draft, edge, step, way) : draft.nextStop(edge, step, way),
			);
		});
	}

	/**
	 * An arrow moves an edge the way that it points, which in right-to-left text is the other way through the
	 * text. Where neither stop lies that way, at the end of a line or a run, the direction of writing decides.
	 * @param {Draft} draft
	 * @param {number} edge
	 * @param {Step} step
	 * @param {number} way 1 for right, and -1 for left.
	 */
	#stopAlongPage(draft, edge, step, way) {
		const { text } = this;
		const [at, isEnd] = [draft.edges[edge], edge % 2 === 1];
		const now = draft.passage.hasRightToLeft && text?.edgeAt(at, isEnd);
		if (!text || !now) return draft.nextStop(edge, step, way);
		const gains = [1, -1].flatMap((through) => {
			const stop = draft.nextStop(edge, step, through);
			const box = stop === undefined ? undefined : text.edgeAt(stop, isEnd);
			return box && onSameLine(box, now) ? [{ stop, gain: way * (box.left - now.left) }] : [];
		});
		const [nearest] = gains.filter(({ gain }) => gain > 0).sort((a, b) => a.gain - b.gain);
		return nearest?.stop ?? draft.nextStop(edge, step, text.runsLeftwards(isEnd ? at - 1 : at) ? -way : way);
	}

	/**
	 * @param {Draft} draft
	 * @param {() => void} [then] Called once a value has been typed.
	 */
	askForValue(draft, then) {
		/** @returns {Promise<Checked>} With no connection it is taken as typed, and checked when it is saved. */
		async function check(/** @type {string} */ typed) {
			const { status, data } = await read(draft, typed);
			return status === 422 ? { problem: data.detail } : { answer: (typed && data?.value) || typed };
		}

		ask("#value", {
			initial: draft.value ?? this.reading?.value ?? "",
			check,
			onAnswer: (value) => {
				this.edit(() => Object.assign(draft, { value, cut: undefined }));
				if (value) then?.();
			},
		});
	}
}

export const editor = new Editor();
