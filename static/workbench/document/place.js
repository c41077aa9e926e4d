// The person's place in the text. A new width breaks the lines anew, which would carry it far out of the window.

import { editor } from "../editor/editor.js";

/** @import { TextView } from "../editor/text.js" */
/** @typedef {{at: number, y: number}} Place An offset, and how far down the window it is. */

/**
 * @param {TextView} text
 * @param {number} at
 */
function heightOf(text, at) {
	const [box] = text.boxes(at, at + 1);
	return box ? box.top + text.frame.getBoundingClientRect().y : undefined;
}

/** The first word that has not been scrolled past. */
export function firstWordInView(/** @type {TextView} */ text) {
	const { words } = text.passage;
	let [low, high] = [0, words.length];
	while (low < high) {
		const middle = Math.floor((low + high) / 2);
		if ((heightOf(text, words[middle][0]) ?? 0) > 0) high = middle;
		else low = middle + 1;
	}
	return words.at(low);
}

/**
 * The chosen span if it is in the window, and otherwise the first word that is. The top of the page needs none.
 * @returns {Place | undefined}
 */
export function placeIn(/** @type {TextView} */ text) {
	for (const at of [editor.draft?.edges[0], scrollY ? firstWordInView(text)?.[0] : undefined]) {
		const y = at === undefined ? undefined : heightOf(text, at);
		if (at !== undefined && y !== undefined && y > 0 && y < innerHeight) return { at, y };
	}
	return undefined;
}

/**
 * @param {TextView} text
 * @param {Place} place
 */
export function returnTo(text, { at, y }) {
	const wanted = y < innerHeight ? y : innerHeight / 2; // A phone may have been turned on its side.
	scrollBy(0, (heightOf(text, at) ?? wanted) - wanted);
}
