// A span as the person is editing it. It knows nothing of the screen.

import { extentOf, nearestFirst, overlap, sameParts } from "./passage.js";

/** @import { Part, Passage, Step } from "./passage.js" */

/**
 * @typedef {object} Reading What the server makes of a span's words.
 * @property {string | null} value
 * @property {string[]} problems
 * @property {boolean} [typed] Whether the label has a type of value.
 */

/**
 * @typedef {object} Original The span before the person changed it.
 * @property {number} document
 * @property {number} [span] Its id, unless it is new.
 * @property {Part[]} parts
 * @property {string} label
 * @property {Reading} [reading]
 * @property {number} [active] The edge to begin with. The last, unless it says otherwise.
 */

/** @typedef {{id: number, version: number, parts: Part[], label: string}} Neighbour */
/** @typedef {{end: number, start: number, dropsJoiner?: boolean}} Cut One piece's end, and the next one's start. */

const MOST_HINTS = 26; // One for each letter.
const NEAREST_WORDS = 18; // The other letters go to phrases further off.

export class Draft {
	/** @type {number[]} The start and the end of each part in turn, so an odd index is an end. */
	edges = [];
	/** The index of the edge that the keys move. */
	active = 0;
	label = "";
	/** @type {string | undefined} Typed by the person. Otherwise the server reads it from the words. */
	value;
	/** @type {number[] | undefined} The places that letters stand for, while the person picks one. */
	hints;
	/** @type {Cut | undefined} */
	cut;
	/** @type {Neighbour | undefined} */
	#neighbour;

	/**
	 * @param {Passage} passage
	 * @param {Original} original
	 */
	constructor(passage, original) {
		this.passage = passage;
		this.original = original;
		this.document = original.document;
		this.reset();
	}

	reset() {
		const { parts, label, active } = this.original;
		this.place(parts);
		this.label = label;
		this.active = active ?? this.edges.length - 1;
		this.#neighbour = undefined;
	}

	/** @returns {Part[]} */
	get parts() {
		return this.edges.flatMap((edge, index) => (index % 2 ? [[this.edges[index - 1], edge]] : []));
	}

	get words() {
		return this.passage.quote(this.parts);
	}

	get moved() {
		return !sameParts(this.parts, this.original.parts) || this.label !== this.original.label;
	}

	get edited() {
		return this.moved || this.value !== undefined;
	}

	/** What to send to save the draft as it stands. */
	get verdict() {
		const { parts, label, value } = this;
		return this.moved ? { action: "adjust", parts, label, value } : { action: "accept", value };
	}

	/** New edges mean other words, so a typed value is dropped. */
	place(/** @type {Part[]} */ parts) {
		this.#setEdges(parts.flat());
	}

	#setEdges(/** @type {number[]} */ edges) {
		this.edges = edges;
		this.active = Math.min(this.active, edges.length - 1);
		this.value = this.cut = this.hints = undefined;
	}

	relabel(/** @type {string} */ label) {
		if (label !== this.label) this.value = undefined;
		this.label = label;
	}

	/** Takes an alternative's edges, and its label unless the person chose one. A typed value stays. */
	take(/** @type {{parts: Part[], label: string}} */ { parts, label }) {
		const { value } = this;
		this.place(parts);
		this.value = value;
		this.#neighbour = undefined;
		if (this.label === this.original.label) this.relabel(label);
	}

	/**
	 * Where an edge may go without passing another.
	 * @param {number} edge
	 * @param {Step} step
	 */
	stops(edge, step) {
		const [low, high] = [this.edges[edge - 1] ?? -1, this.edges[edge + 1] ?? Infinity];
		return this.passage.stops(step, edge % 2 === 1).filter((at) => low < at && at < high);
	}

	/**
	 * @param {number} edge
	 * @param {Step} step
	 * @param {number} way 1 for forwards in the text, and -1 for backwards.
	 */
	nextStop(edge, step, way) {
		const [stops, now] = [this.stops(edge, step), this.edges[edge]];
		return way > 0 ? stops.find((at) => at > now) : stops.findLast((at) => at < now);
	}

	/**
	 * @param {number} edge
	 * @param {number | undefined} at
	 */
	moveEdge(edge, at) {
		if (at !== undefined && at !== this.edges[edge]) this.#setEdges(this.edges.with(edge, at));
	}

	switchEdge(/** @type {number} */ way) {
		this.active = (this.active + way + this.edges.length) % this.edges.length;
	}

	/** The start or the end of the part that the active edge is in. */
	edgeOfActivePart(/** @type {boolean} */ isEnd) {
		return this.active - (this.active % 2) + Number(isEnd);
	}

	/**
	 * Gives a letter to each of the nearest words, and to the phrases beyond them.
	 * @param {number} edge
	 * @param {Part} shown The stretch that is on the screen.
	 */
	offerHints(edge, [from, to]) {
		const now = this.edges[edge];
		const near = (/** @type {Step} */ step) =>
			nearestFirst(this.stops(edge, step), now).filter((at) => at !== now && from <= at && at <= to);
		const places = new Set([...near("word").slice(0, NEAREST_WORDS), ...near("phrase"), ...near("word")]);
		this.active = edge;
		this.cut = undefined;
		this.hints = [...places].slice(0, MOST_HINTS).sort((a, b) => a - b);
	}

	/**
	 * Parts that touch become one.
	 * @param {Part} part
	 * @param {Part[]} others
	 */
	addPart(part, others = this.parts) {
		/** @type {Part[]} */
		const joined = [];
		for (const [start, end] of [...others, part].sort((a, b) => a[0] - b[0])) {
			const last = joined.at(-1);
			if (last && start <= last[1]) last[1] = Math.max(last[1], end);
			else joined.push([start, end]);
		}
		this.place(joined);
		this.active = 2 * joined.findIndex(([, end]) => end >= part[1]) + 1;
	}

	/** Starts a part at the next word but one, or else before the span. */
	addNextPart() {
		const { words } = this.passage;
		const [first, last] = extentOf(this.parts);
		const word = words.filter(([start]) => start >= last)[1] ?? words.findLast(([, end]) => end < first);
		if (word) this.addPart(word);
	}

	dropPart() {
		if (this.edges.length > 2) this.place(this.parts.toSpliced(Math.floor(this.active / 2), 1));
	}

	/** Between words if there are several, and otherwise between characters. */
	#cuts() {
		const { parts, passage } = this;
		const within = (/** @type {Part} */ [from, to]) =>
			parts.some(([start, end]) => start <= from && to <= end);
		const words = passage.words.filter(within);
		/** @type {Cut[]} */
		const cuts = [];
		for (const [index, [start]] of words.entries()) {
			if (!index) continue;
			const [end, following] = [words[index - 1][1], words[index + 1]];
			cuts.push({ end, start });
			if (following && passage.joiners.includes(start))
				cuts.push({ end, start: following[0], dropsJoiner: true });
		}
		if (cuts.length) return cuts;
		const inner = passage.stops("character", true).filter((at) => within([at - 1, at + 1]));
		return inner.map((at) => /** @type {Cut} */ ({ end: at, start: at }));
	}

	/** Cuts at a joining word if there is one, and otherwise in the middle. */
	startSplit() {
		const cuts = this.#cuts();
		this.cut = cuts.find((cut) => cut.dropsJoiner) ?? cuts[Math.floor(cuts.length / 2)];
		if (this.cut) this.value = this.hints = this.#neighbour = undefined;
	}

	moveCut(/** @type {number} */ way) {
		const cuts = this.#cuts();
		const now = cuts.findIndex(({ end, start }) => end === this.cut?.end && start === this.cut.start);
		this.cut = cuts[now + way] ?? this.cut;
	}

	/** The spans that saving would make: two if there is a cut, and otherwise one. */
	get pieces() {
		/** @type {(from: number, to: number) => Part[]} */
		const clip = (from, to) =>
			this.parts.flatMap(([start, end]) =>
				start < to && from < end ? [[Math.max(start, from), Math.min(end, to)]] : [],
			);
		return this.cut ? [clip(0, this.cut.end), clip(this.cut.start, Infinity)] : [this.parts];
	}

	/** The span that saving would swallow. It is spared as soon as none of it is highlighted. */
	get mergesWith() {
		return this.#neighbour && overlap(this.parts, this.#neighbour.parts) ? this.#neighbour : undefined;
	}

	/** Each call takes the next of the candidates, and the one after the last leaves the span alone again. */
	mergeWithNext(/** @type {Neighbour[]} */ candidates) {
		const own = this.original.parts;
		this.#neighbour = candidates[candidates.findIndex(({ id }) => id === this.mergesWith?.id) + 1];
		const edges = [...own, ...(this.#neighbour?.parts ?? [])].flat();
		this.place(this.#neighbour ? [[Math.min(...edges), Math.max(...edges)]] : own);
	}
}
