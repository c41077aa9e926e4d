// The spans of a document as the person should see them: the server's, with their own latest decisions on top.

import { extentOf, sameParts } from "../editor/passage.js";

/** @import { Part } from "../editor/passage.js" */
/** @import { Entry } from "../editor/saver.js" */

/**
 * @typedef {object} Mark A span, or a candidate for one. See reviewapp/workbench/windows.py.
 * @property {number | string} [id] A number once the server has the span. A fresh selection has none.
 * @property {Part[]} parts
 * @property {string} label
 * @property {string} status
 * @property {number} [version] A candidate has none.
 * @property {string | null} [value]
 * @property {string[]} [failures] Failed checks, for which keeping its value takes a reason.
 * @property {string} [locked] Why this person cannot decide it now.
 * @property {boolean} [reopenable] It is someone else's ruling.
 * @property {{parts: Part[], label: string}[]} [options]
 * @property {string} [details] HTML for the side panel.
 * @property {number | null} [key] The digit that adds a candidate.
 */

/**
 * @typedef {object} Recent A decision that the server's marks may not show yet.
 * @property {Entry} entry
 * @property {number} [savedAt] On the clock of performance.now().
 * @property {number} [version] Of its span, once it is saved.
 */

const SHOWN_AT_ONCE = ["accept", "adjust", "choose", "reject"];

/**
 * In reading order, and the longer first of two that start together.
 * @param {Mark[]} stored
 * @param {Recent[]} recent In the order in which they were made.
 */
export function marksWith(stored, recent) {
	return recent.reduce(apply, stored).toSorted((a, b) => {
		const [one, other] = [extentOf(a.parts), extentOf(b.parts)];
		return one[0] - other[0] || other[1] - one[1];
	});
}

/**
 * @param {Mark[]} marks
 * @param {Recent} recent
 * @returns {Mark[]}
 */
function apply(marks, recent) {
	const { body, about } = recent.entry;
	if (body.action === "comment") return marks;
	if (body.action === "add") return withAdded(marks, recent);
	return marks.map((mark) => {
		if (body.of && (mark.id === body.of || mark.id === about.span)) return { ...mark, locked: "Undoing…" };
		// Any other version means that the server has this decision already, or is going to refuse it.
		if (mark.id !== about.span || mark.version !== body.version) return mark;
		// An answer from the queue may be only the first of two.
		if (about.item || !SHOWN_AT_ONCE.includes(body.action)) return { ...mark, locked: "Saving…" };
		const [parts, label] = [about.parts ?? mark.parts, body.label ?? mark.label];
		const moved = !sameParts(parts, mark.parts) || label !== mark.label;
		const value = body.value ?? (moved ? null : mark.value);
		const status = body.action === "reject" ? "rejected" : "verified";
		return { id: mark.id, version: body.version + 1, parts, label, value, status };
	});
}

/**
 * @param {Mark[]} marks
 * @param {Recent} recent
 */
function withAdded(marks, { entry: { key, body, about }, version }) {
	const { parts, label, value } = body;
	const isThere = (/** @type {Mark} */ mark) =>
		sameParts(mark.parts, parts) && (mark.label || label) === label;
	const givesWay = (/** @type {Mark} */ mark) =>
		isThere(mark) && ["candidate", "rejected"].includes(mark.status);
	const known = (/** @type {Mark} */ mark) => mark.id === about.span && (mark.version ?? 0) >= (version ?? 0);
	if (marks.some((mark) => known(mark) || (isThere(mark) && !givesWay(mark)))) return marks;
	const identity = version ? { id: about.span, version } : { id: key, version: 1, locked: "Saving…" };
	return [
		...marks.filter((mark) => !givesWay(mark)),
		{ ...identity, parts, label, value, status: "verified" },
	];
}
