// The spans of a document as the person should see them: the server's, with their own latest decisions on top.

import { extentOf, sameParts } from "../editor/passage.js";
import { recent } from "./recent.js";

/** @import { Part } from "../editor/passage.js" */
/** @import { Entry } from "../editor/saver.js" */
/** @import { Recent } from "./recent.js" */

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
 * @property {boolean} [queued] It has an open item.
 * @property {boolean} [needsTwo] Two people review it, so one answer does not settle it.
 * @property {boolean} [reopenable] It is someone else's ruling.
 * @property {{parts: Part[], label: string}[]} [options]
 * @property {string} [details] HTML for the side panel.
 * @property {number | null} [key] The digit that adds a candidate.
 */

/** @typedef {{from?: Mark, to?: Mark}} Change One mark gives way to another, appears, or goes. */

const SHOWN_AT_ONCE = ["accept", "adjust", "choose", "reject"];
const ANSWERED = "You have answered. Another reviewer's answer counts too.";

/**
 * In reading order, and the longer first of two that start together.
 * @param {Mark[]} stored
 * @param {Recent[]} decisions Those that the stored marks may not show, in the order in which they were made.
 */
export function marksWith(stored, decisions) {
	let marks = stored;
	for (const decision of decisions) {
		decision.changes ??= changesBy(decision.entry, marks);
		marks = decision.changes.reduce(apply, marks);
	}
	return marks.toSorted((a, b) => {
		const [one, other] = [extentOf(a.parts), extentOf(b.parts)];
		return one[0] - other[0] || other[1] - one[1];
	});
}

/** @type {(marks: Mark[], id: Mark["id"]) => Mark | undefined} */
function withId(marks, id) {
	const wanted = recent.idOf(id);
	return marks.find((mark) => mark.id === wanted);
}

/** @type {(mark: Mark) => number} */
const nextVersion = ({ version = 0 }) => version + 1;

/**
 * @param {Mark[]} marks
 * @param {Change} change
 * @returns {Mark[]}
 */
function apply(marks, { from, to }) {
	const now = withId(marks, (from ?? to)?.id);
	// Any other version means that the server has this decision already, or is going to refuse it.
	if (now?.version !== from?.version) return marks;
	const next = to ? [{ ...to, id: recent.idOf(to.id) }] : [];
	return now ? marks.flatMap((mark) => (mark === now ? next : mark)) : [...marks, ...next];
}

/**
 * @param {Entry} entry
 * @param {Mark[]} marks As they stand before it.
 * @returns {Change[]}
 */
function changesBy(entry, marks) {
	const { body, about } = entry;
	if (body.of) return undoing(entry, marks);
	if (body.action === "add") return adding(entry, marks);
	if (about.verifies) return verifying(about.verifies, marks);
	const from = withId(marks, about.span ?? body.span);
	if (!from || from.version !== body.version || body.action === "comment") return [];
	if (about.item || !SHOWN_AT_ONCE.includes(body.action))
		return [{ from, to: { ...from, locked: "Saving…" } }];
	if (from.needsTwo) return [{ from, to: { ...from, locked: ANSWERED, options: [], details: "" } }];
	const [parts, label] = [about.parts ?? from.parts, body.label ?? from.label];
	const moved = !sameParts(parts, from.parts) || label !== from.label;
	const value = body.value ?? (moved ? null : from.value);
	const status = body.action === "reject" ? "rejected" : "verified";
	return [{ from, to: { id: from.id, version: nextVersion(from), parts, label, value, status } }];
}

/** @type {(entry: Entry, marks: Mark[]) => Change[]} A rejected span comes back, and a candidate gives way. */
function adding({ key, body: { parts, label, value } }, marks) {
	const there = marks.filter((mark) => sameParts(mark.parts, parts) && (mark.label || label) === label);
	if (there.some(({ status }) => status !== "candidate" && status !== "rejected")) return [];
	const rejected = there.find(({ version }) => version);
	const identity = rejected ? { id: rejected.id, version: nextVersion(rejected) } : { id: key, version: 1 };
	return [
		...there.filter(({ version }) => !version).map((from) => ({ from })),
		{ from: rejected, to: { ...identity, parts, label, value, status: "verified" } },
	];
}

/** @type {(ends: Mark["id"][], marks: Mark[]) => Change[]} See verify_ends in reviewapp/review/decisions.py. */
function verifying(ends, marks) {
	return marks
		.filter(({ id, status, queued }) => ends.includes(id) && status === "auto_accepted" && !queued)
		.map((from) => ({ from, to: { ...from, version: nextVersion(from), status: "verified", details: "" } }));
}

/** @type {(entry: Entry, marks: Mark[]) => Change[]} */
function undoing({ body, about }, marks) {
	const changes = recent.withKey(body.of)?.changes;
	if (!changes?.length) {
		// It was decided on another page, or as one of many. Only the server knows how it stood before.
		const from = withId(marks, about.span);
		return from ? [{ from, to: { ...from, locked: "Undoing…" } }] : [];
	}
	return changes.flatMap(({ from: before, to: after }) => {
		const now = after && withId(marks, after.id);
		if (!now) return after ? [] : [{ to: before }];
		const version = now.version === before?.version ? now.version : nextVersion(now);
		return [{ from: now, to: before && { ...before, version } }];
	});
}
