// Reshaping a table: removing, splitting and joining rows, and mending a column as one of its cells was.
// Each function is a part of a record's `change`.

import { extentOf } from "../editor/passage.js";
import { rowOf, tableOf } from "./record.js";

/** @import { Part, Passage } from "../editor/passage.js" */
/** @import { Edit, OpenRecord, Slot } from "./record.js" */

const NONE = { none: true, words: "" };

/** @type {(passage: Passage, parts: Part[]) => Edit} */
export const placedAt = (passage, parts) => ({
	parts,
	words: passage.holds(parts) ? passage.quote(parts) : "…",
});

/**
 * The slot of the same column in another row.
 * @param {OpenRecord} record
 * @param {Slot} slot
 * @param {string} row
 */
export function beside(record, slot, row) {
	const name = row + slot.name.slice(rowOf(slot.name).length);
	return record.slots.findLast((other) => other.name === name);
}

/** @type {(record: OpenRecord, row: string) => Slot[]} */
const filledIn = (record, row) => record.slotsOf(row).filter((slot) => record.reading(slot).words);

/** @type {(record: OpenRecord, slot: Slot) => Edit} An edit that gives another slot what this one has. */
function copyOf(record, slot) {
	return record.edits[slot.id] ?? { copies: slot.answer ?? 0, words: slot.words };
}

/**
 * A row that was stored stays on the screen, struck out.
 * @param {OpenRecord} record
 * @param {string} row
 */
export function removeRow(record, row) {
	for (const slot of filledIn(record, row)) record.edit(slot, NONE);
	if (!row.includes("[+")) return;
	record.slots = record.slots.filter(({ name }) => !name.startsWith(row));
	record.rows[tableOf(row)] = record.rows[tableOf(row)].filter((other) => other !== row);
}

/**
 * Where a row's first line ends, if some of the row stands beyond that.
 * @param {OpenRecord} record
 * @param {Passage} passage
 * @param {string} row
 */
export function breakIn(record, passage, row) {
	const edges = record.slotsOf(row).flatMap((slot) => record.reading(slot).parts.flat());
	const [start, end] = [Math.min(...edges), Math.max(...edges)];
	if (!edges.length || !passage.holds([[start, end]])) return undefined;
	const first = [...passage.slice(start, end)].indexOf("\n");
	return first < 0 ? undefined : start + first;
}

/**
 * All that stands after the row's first line becomes a row of its own.
 * @param {OpenRecord} record
 * @param {Passage} passage
 * @param {string} row
 * @param {number} cut
 */
export function splitRow(record, passage, row, cut) {
	const next = record.addRow(tableOf(row), row);
	for (const slot of filledIn(record, row)) {
		const [{ parts }, target] = [record.reading(slot), beside(record, slot, next)];
		if (!parts.length || !target || extentOf(parts)[1] <= cut) continue;
		/** @type {(from: number, to: number) => Part[]} */
		const within = (from, to) =>
			parts
				.filter(([start, end]) => start < to && from < end)
				.map(([start, end]) => passage.between(Math.max(start, from), Math.min(end, to), false))
				.filter((part) => part !== undefined);
		const [upper, lower] = [within(0, cut), within(cut, Infinity)];
		record.edit(target, upper.length ? placedAt(passage, lower) : copyOf(record, slot));
		record.edit(slot, upper.length ? placedAt(passage, upper) : NONE);
	}
}

/**
 * The lower row fills the upper one's gaps, and continues its texts. Gives the values for which there was no room.
 * @param {OpenRecord} record
 * @param {Passage} passage
 * @param {string} upper
 * @param {string} lower
 */
export function joinRows(record, passage, upper, lower) {
	const dropped = [];
	for (const slot of filledIn(record, lower)) {
		const target = rowOf(slot.name) === lower ? beside(record, slot, upper) : undefined;
		const [above, below] = [target && record.reading(target), record.reading(slot)];
		if (target && !above?.words) {
			record.edit(target, copyOf(record, slot));
		} else if (target && above && record.field(slot).type === "text") {
			const isInOrder =
				above.parts.length && below.parts.length && extentOf(above.parts)[1] < below.parts[0][0];
			const words = `${above.words} ${below.words}`;
			record.edit(
				target,
				isInOrder ? placedAt(passage, [...above.parts, ...below.parts]) : { value: words, words },
			);
		} else if (above?.words !== below.words) {
			dropped.push(below.words);
		}
	}
	removeRow(record, lower);
	return dropped;
}

/**
 * What the other rows of a column would get, were they mended as this slot was.
 * @param {OpenRecord} record
 * @param {Passage} passage
 * @param {Slot} slot
 * @returns {[Slot, Edit][]}
 */
export function likewise(record, passage, slot) {
	const [edit, row] = [record.edits[slot.id], rowOf(slot.name)];
	if (!edit || !row || record.field(slot).isMany || record.isRemoved(row)) return [];
	const others = record.rows[tableOf(row)]
		.filter((other) => !record.isRemoved(other))
		.flatMap((other) => beside(record, slot, other) ?? [])
		.filter((other) => !record.edits[other.id] && !other.withheld && other.status !== "verified");
	if (edit.none) return others.filter(({ words }) => words).map((other) => [other, edit]);
	const { parts, words } = record.reading(slot);
	if (!edit.parts?.length || parts.length !== 1 || !passage.holds(parts))
		return words === slot.words
			? []
			: others.filter((other) => other.words === slot.words).map((other) => [other, edit]);
	const own = landmarks(record, passage, slot);
	const [start, end] = [0, 1].map((side) => nearest(own, wordAt(passage, parts[0], side)));
	return others.flatMap((other) => {
		const marks = landmarks(record, passage, other);
		const [first, last] = [start, end].map(
			(edge) => passage.words[(marks.get(edge?.name ?? "") ?? NaN) + (edge?.steps ?? 0)],
		);
		if (!first || !last || first[0] >= last[1] || `${[first[0], last[1]]}` === `${other.parts}`) return [];
		const found = placedAt(passage, [[first[0], last[1]]]);
		return found.words.includes("\n") && !words.includes("\n") ? [] : [[other, found]];
	});
}

/** @type {(passage: Passage, part: Part, side: number) => number} The index of its first word, or its last. */
function wordAt({ words }, [start, end], side) {
	return side ? words.findLastIndex((word) => word[0] < end) : words.findIndex((word) => word[1] > start);
}

/**
 * The words by which a place in a row can be found in the others: the edges of its cells as they came, its own
 * first, and those of its line.
 * @param {OpenRecord} record
 * @param {Passage} passage
 * @param {Slot} slot
 */
function landmarks(record, passage, slot) {
	const row = rowOf(slot.name);
	const placed = [slot, ...record.slotsOf(row).filter((other) => other !== slot)]
		.map((own) => ({
			name: own.name.slice(row.length),
			parts: own === slot ? own.parts : record.reading(own).parts,
		}))
		.filter(({ parts }) => parts.length && passage.holds(parts));
	if (placed.length) {
		const [at] = placed[0].parts[0];
		const before = [...passage.slice(passage.start, at)].reverse().indexOf("\n");
		const after = [...passage.slice(at, passage.end)].indexOf("\n");
		placed.push({
			name: "line",
			parts: [[before < 0 ? passage.start : at - before, after < 0 ? passage.end : at + after]],
		});
	}
	return new Map(
		placed.flatMap(({ name, parts }) =>
			[0, 1].map((side) => [`${side}${name}`, wordAt(passage, extentOf(parts), side)]),
		),
	);
}

/** @type {(marks: Map<string, number>, word: number) => {name: string, steps: number} | undefined} */
function nearest(marks, word) {
	const ways = [...marks].map(([name, index]) => ({ name, steps: word - index }));
	return ways.sort((a, b) => Math.abs(a.steps) - Math.abs(b.steps))[0];
}
