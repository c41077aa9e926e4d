// A stretch of a document, with the places where an edge may stand.
// Offsets are the document's code points, and never come from the DOM.

/** @typedef {[start: number, end: number]} Part The end is exclusive. */
/** @typedef {"character" | "word" | "phrase"} Step */

/**
 * @typedef {object} PassageData See reviewapp/workbench/passages.py.
 * @property {string} text
 * @property {number} offset Where the text begins in the document.
 * @property {number} length Of the whole document.
 * @property {Part[]} words
 * @property {[starts: number[], ends: number[]]} phrases
 * @property {number[]} joiners The starts of words such as "and", which a split leaves out.
 * @property {number[]} inside The offsets inside a character that is made of several code points.
 */

export const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

/**
 * @param {number[]} places
 * @param {number} to
 */
export function nearestFirst(places, to) {
	return places.toSorted((a, b) => Math.abs(a - to) - Math.abs(b - to));
}

/** @type {(one: Part[], other: Part[]) => boolean} */
export const sameParts = (one, other) => `${one}` === `${other}`;

/** @type {(one: Part[], other: Part[]) => boolean} */
export const overlap = (one, other) => one.some(([a, b]) => other.some(([c, d]) => a < d && c < b));

/** @type {(parts: Part[]) => Part} From the first start to the last end. */
export const extentOf = (parts) => [parts[0][0], parts[parts.length - 1][1]];

export class Passage {
	#text;
	/** For each offset in the passage, how many UTF-16 units come before it. */
	#units = [0];
	#inside;

	/** @param {PassageData} data */
	constructor({ text, offset, length, words, phrases, joiners, inside }) {
		this.#text = text;
		for (const point of text) this.#units.push(this.#units[this.#units.length - 1] + point.length);
		this.#inside = new Set(inside);
		this.start = offset;
		this.end = offset + this.#units.length - 1;
		this.documentLength = length;
		this.words = words;
		this.phrases = phrases;
		this.joiners = joiners;
		this.hasRightToLeft = RIGHT_TO_LEFT.test(text);
	}

	/**
	 * @param {number} start
	 * @param {number} end
	 */
	slice(start, end) {
		return this.#text.slice(this.#unitAt(start), this.#unitAt(end));
	}

	/**
	 * The length of a stretch as the DOM counts it.
	 * @param {number} start
	 * @param {number} end
	 */
	unitsBetween(start, end) {
		return this.#unitAt(end) - this.#unitAt(start);
	}

	#unitAt(/** @type {number} */ at) {
		return this.#units[Math.min(Math.max(at, this.start), this.end) - this.start];
	}

	quote(/** @type {Part[]} */ parts) {
		return parts.map((part) => this.slice(...part)).join(" ");
	}

	holds(/** @type {Part[]} */ parts) {
		const [start, end] = extentOf(parts);
		return start >= this.start && end <= this.end;
	}

	/**
	 * Where an edge may stand, in order.
	 * @param {Step} step
	 * @param {boolean} isEnd
	 */
	stops(step, isEnd) {
		if (step === "word") return this.words.map((word) => word[Number(isEnd)]);
		if (step === "phrase") return this.phrases[Number(isEnd)];
		const offsets = Array.from({ length: this.end - this.start + 1 }, (_, index) => this.start + index);
		return offsets.filter((at) => !this.#inside.has(at));
	}

	/**
	 * The whole character, as a reader sees it, of which the code point at an offset is a piece.
	 * @returns {Part}
	 */
	characterAt(/** @type {number} */ at) {
		let [start, end] = [at, at + 1];
		while (this.#inside.has(start)) start--;
		while (this.#inside.has(end)) end++;
		return [start, end];
	}

	/** The word that a character is in, or else the one that it follows or comes before. */
	wordAt(/** @type {number} */ at) {
		const { words } = this;
		return (
			words.find(([start, end]) => start <= at && at < end) ??
			words.find(([start, end]) => end === at || start === at + 1)
		);
	}

	/**
	 * What a drag between two places selects, if anything: whole words, or `exactly` its characters.
	 * @param {number} one
	 * @param {number} other
	 * @param {boolean} exactly
	 * @returns {Part | undefined}
	 */
	between(one, other, exactly) {
		const [from, to] = [Math.min(one, other), Math.max(one, other)];
		if (exactly) return from < to ? [from, to] : undefined;
		const words = this.words.filter(([start, end]) => end > from && start < to);
		return words.length ? extentOf(words) : undefined;
	}
}
