// A record as the person is working on it. It knows nothing of the screen.

/** @import { Part, PassageData } from "../editor/passage.js" */
/** @import { Card } from "../review/deck.js" */

/**
 * @typedef {object} Option A value that a slot could have. See reviewapp/workbench/records/candidates.py.
 * @property {string} key
 * @property {string} words
 * @property {Part[]} parts
 * @property {[before: string, quote: string, after: string]} [context]
 * @property {string} [reason]
 * @property {number} [confidence]
 * @property {number} [page]
 * @property {boolean} [asText]
 */

/**
 * @typedef {object} Reading What a slot comes to.
 * @property {string} words Its value. It is empty if there is none.
 * @property {Part[]} parts
 * @property {string} question What must be settled before it can be saved.
 * @property {Option[]} options
 */

/**
 * @typedef {object} SlotData
 * @property {number} id
 * @property {string} name Its cell's.
 * @property {number | null} answer
 * @property {string} seen
 * @property {"needs_review" | "auto_accepted" | "verified"} status
 * @property {boolean} isEnd It says that a list or a table has no more.
 * @property {boolean} isAsked Approving the record answers it.
 * @property {boolean} needsVisit
 * @property {string} warning What speaks against the value that it came with.
 * @property {string} withheld Why this person may not change it.
 * @property {string[]} notes
 */

/** @typedef {SlotData & Reading} Slot A place for one answer. */
/** @typedef {{title: string, help: string, type: string, isMany: boolean, options?: Option[]}} Field */
/** @typedef {{key: string, message: string, cells: string[]}} Failure */

/**
 * @typedef {object} Edit As Entry in reviewapp/workbench/payloads.py.
 * @property {string} words What to show until the server has read it. It is never sent.
 * @property {boolean} [none]
 * @property {string} [option]
 * @property {Part[]} [parts]
 * @property {string} [value]
 * @property {number} [copies]
 */

/**
 * @typedef {object} RecordFacts See reviewapp/workbench/records/card.py.
 * @property {Record<string, Field>} fields
 * @property {Record<string, string[]>} rows By table, in order.
 * @property {Slot[]} slots
 * @property {Failure[]} failures
 * @property {PassageData} passage
 * @property {string} chosen
 */

/** @typedef {Card & RecordFacts} RecordData */

export const fieldOf = (/** @type {string} */ name) => name.replace(/\[\+?\d+\]/g, "[]");
/** The innermost row that a cell is in, or nothing. */
export const rowOf = (/** @type {string} */ name) => name.slice(0, name.lastIndexOf("]") + 1);
export const tableOf = (/** @type {string} */ row) => row.slice(0, Math.max(row.lastIndexOf("["), 0));

export class OpenRecord {
	/** @type {Record<number, Edit>} By slot. */
	edits = {};
	/** @type {Set<number>} The slots that have been on the screen. */
	shown = new Set();
	/** @type {Set<number>} The slots that the person has gone to. */
	visited = new Set();

	/** @type {Map<number, Reading>} By slot, as the server last read the edits. */
	#readings = new Map();
	/** @type {(Pick<OpenRecord, "edits" | "slots" | "rows"> & {what: string})[]} */
	#history = [];
	#added = 0;
	#data;

	/** @param {RecordData} data */
	constructor(data) {
		this.#data = data;
		this.fields = data.fields;
		this.rows = data.rows;
		this.failures = data.failures;
		this.slots = data.slots.map((slot, id) => ({ ...slot, id }));
	}

	get isEdited() {
		return this.#history.length > 0;
	}

	field(/** @type {Slot} */ { name }) {
		return this.fields[fieldOf(name)];
	}

	/** @returns {Reading} */
	reading(/** @type {Slot} */ slot) {
		const [edit, read] = [this.edits[slot.id], this.#readings.get(slot.id)];
		if (read) return { ...read, options: read.options.length ? read.options : slot.options };
		return edit ? { words: edit.words, parts: edit.parts ?? [], question: "", options: slot.options } : slot;
	}

	failuresOf(/** @type {Slot} */ { name }) {
		return this.failures.filter(({ cells }) => cells.includes(name));
	}

	isInDoubt(/** @type {Slot} */ slot) {
		return !slot.withheld && (slot.isAsked || this.failuresOf(slot).length > 0);
	}

	/** Whether it still needs its visit. */
	isOwed(/** @type {Slot} */ slot) {
		return slot.needsVisit && !this.visited.has(slot.id) && !this.edits[slot.id];
	}

	slotsOf(/** @type {string} */ row) {
		return this.slots.filter(({ name }) => name.startsWith(row));
	}

	/** Where a row stands in the text, going by its other cells. */
	placeOfRow(/** @type {Slot} */ slot) {
		const others = rowOf(slot.name) ? this.slotsOf(rowOf(slot.name)).filter((own) => own !== slot) : [];
		return others.flatMap((own) => this.reading(own).parts).at(0)?.[0];
	}

	/**
	 * Every change goes through here, so that it can be taken back.
	 * @param {() => unknown} change
	 * @param {string} [what] Changes in a row that give the same are taken back together.
	 */
	change(change, what = "") {
		const { edits, slots, rows } = this;
		if (!what || what !== this.#history.at(-1)?.what) this.#history.push({ edits, slots, rows, what });
		[this.edits, this.slots, this.rows] = [{ ...edits }, [...slots], { ...rows }];
		change();
	}

	takeBack() {
		const { edits, slots, rows } = this.#history.pop() ?? this;
		[this.edits, this.slots, this.rows] = [edits, slots, rows];
		this.#readings.clear();
		if (!this.isEdited) this.failures = this.#data.failures;
	}

	/**
	 * At the end of a list, it adds a value. Gives the slot that has the edit.
	 * @param {Slot} slot
	 * @param {Edit | undefined} edit Without one, the slot is as it came.
	 */
	edit(slot, edit) {
		if (slot.isEnd && (!edit || edit.none)) return slot;
		const edited = slot.isEnd ? this.#newSlot(slot.name, slot.options) : slot;
		if (slot.isEnd) this.slots.splice(this.slots.indexOf(slot), 0, edited);
		if (edit) this.edits[edited.id] = edit;
		else delete this.edits[edited.id];
		this.#readings.delete(edited.id);
		return edited;
	}

	/**
	 * @param {string} table
	 * @param {string} [after] The row that it follows. Otherwise it comes last.
	 * @param {string} [row] Its name, if it has had one before.
	 */
	addRow(table, after, row = `${table}[+${this.#added}]`) {
		this.#added = Math.max(this.#added, Number(row.slice(table.length + 2, -1))) + 1;
		const [rows, prefix] = [this.rows[table], fieldOf(row)];
		this.rows[table] = rows.toSpliced(after ? rows.indexOf(after) + 1 : rows.length, 0, row);
		for (const [name, { isMany, type, options }] of Object.entries(this.fields)) {
			if (rowOf(name) !== prefix || type === "table") continue;
			this.slots.push({ ...this.#newSlot(row + name.slice(prefix.length), options), isEnd: isMany });
		}
		return row;
	}

	/** A row is there for as long as it has a value. */
	isRemoved(/** @type {string} */ row) {
		const slots = this.slotsOf(row);
		return slots.some(({ id }) => this.edits[id]?.none) && slots.every((own) => !this.reading(own).words);
	}

	/** The first slot that keeps the record from being approved, and why. */
	get obstacle() {
		for (const slot of this.#asked()) {
			const { question } = this.reading(slot);
			if (question) return { slot, why: question };
			if (this.isOwed(slot) && slot.warning) return { slot, why: "Read the warning, then approve again." };
			if (this.isOwed(slot))
				return { slot, why: "This one needs a look of its own. If it is right, approve again." };
			if (!this.shown.has(slot.id))
				return { slot, why: "These were not on the screen yet. If they are right, approve again." };
		}
		return undefined;
	}

	/** What the server is sent. It quotes nothing but what was typed. */
	get entered() {
		const entries = this.#asked().map((slot) => {
			const { id, name, answer, seen } = slot;
			const { words: _shown, ...edit } = this.edits[id] ?? {};
			const near = "value" in edit ? this.placeOfRow(slot) : undefined;
			return { slot: id, name, answer, seen, visited: this.visited.has(id), near, ...edit };
		});
		return { entries, rows: Object.values(this.rows).flat() };
	}

	/**
	 * @param {OpenRecord["entered"]} entered
	 * @param {{readings: Reading[], failures: Failure[]}} reply
	 */
	takeReadings({ entries }, { readings, failures }) {
		this.#readings = new Map(entries.map(({ slot }, index) => [slot, readings[index]]));
		this.failures = failures;
	}

	/** Enters again what the server refused, wherever the record is still as it was then. */
	restore(/** @type {OpenRecord["entered"]} */ { entries, rows }) {
		for (const [index, row] of rows.entries()) {
			const after = rows.slice(0, index).findLast((other) => tableOf(other) === tableOf(row));
			const table = this.rows[tableOf(row)];
			if (row.includes("[+") && table)
				this.addRow(tableOf(row), table.includes(after ?? "") ? after : "", row);
		}
		for (const { slot: _id, name, answer, seen, visited: _visited, near: _near, ...edit } of entries) {
			const isSame = (/** @type {Slot} */ own) =>
				own.name === name && (answer ? own.answer === answer && own.seen === seen : own.isEnd || !own.answer);
			const slot = this.slots.findLast(isSame);
			if (slot && !slot.withheld && Object.keys(edit).length) this.edit(slot, { words: "…", ...edit });
		}
	}

	/** The slots that an approval answers. Whoever changes a list or a table says whether it is complete. */
	#asked() {
		const edited = this.slots.filter(({ id }) => this.edits[id]);
		const isReshaped = (/** @type {Slot} */ end) =>
			edited.some(({ id, name, answer }) => {
				const isOwn = name === end.name || tableOf(rowOf(name)) === end.name;
				return (
					isOwn && (name === end.name || !answer || (this.edits[id].none && this.isRemoved(rowOf(name))))
				);
			});
		return this.slots.filter(
			(slot) =>
				!slot.withheld &&
				(slot.isAsked ||
					this.edits[slot.id] ||
					this.visited.has(slot.id) ||
					(slot.isEnd && isReshaped(slot))),
		);
	}

	/**
	 * @param {string} name
	 * @param {Option[]} options
	 * @returns {Slot}
	 */
	#newSlot(name, options = []) {
		const id = this.#data.slots.length + this.#added++;
		this.shown.add(id);
		const nothing = { answer: null, seen: "", words: "", parts: [], question: "", notes: [], withheld: "" };
		return {
			id,
			name,
			options,
			...nothing,
			status: "needs_review",
			isEnd: false,
			isAsked: true,
			needsVisit: false,
			warning: "",
		};
	}
}
