// Draws a record's fields and tables, with an input for each slot.

import { element, find } from "../editor/page.js";
import { fieldOf, rowOf, tableOf } from "./record.js";
import { beside } from "./rows.js";

/** @import { OpenRecord, Slot } from "./record.js" */

const STATES = {
	needs_review: "waits for you",
	auto_accepted: "accepted automatically",
	verified: "checked by a person",
	changed: "changed",
	failing: "fails a check",
	warned: "has a warning",
	withheld: "with someone else",
};
const FEW_CHOICES = 9;

const titleOf = (/** @type {string} */ name) =>
	name
		.replace(/\[(\d+)\]/g, (_, row) => `, row ${Number(row) + 1}`)
		.replaceAll(".", ": ")
		.replaceAll("_", " ");

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function holding(tag, className, ...children) {
	const node = element(tag, { className });
	node.append(...children);
	return node;
}

export class Form {
	/** @type {Slot[]} In the order of the screen. */
	order = [];
	/** @type {Map<Slot, HTMLInputElement>} */
	#inputs = new Map();
	/** @type {Map<string, HTMLElement>} */
	#rows = new Map();
	#drawn = "";

	/**
	 * @param {HTMLElement} card
	 * @param {OpenRecord} record
	 */
	constructor(card, record) {
		this.card = card;
		this.record = record;
	}

	input(/** @type {Slot} */ slot) {
		return /** @type {HTMLInputElement} */ (this.#inputs.get(slot));
	}

	slotOf(/** @type {EventTarget | null} */ input) {
		return this.order.find((slot) => this.#inputs.get(slot) === input);
	}

	/**
	 * @param {Slot} [current]
	 * @param {boolean} [isTyping] Then its input keeps what is in it.
	 */
	draw(current, isTyping = false) {
		const { record } = this;
		const shape = `${record.slots.map(({ id }) => id)}`;
		if (shape !== this.#drawn) this.#build();
		this.#drawn = shape;
		for (const [slot, input] of this.#inputs) {
			const [{ words }, state] = [record.reading(slot), this.#stateOf(slot)];
			const isStruck =
				!words && record.edits[slot.id] && rowOf(slot.name) && record.isRemoved(rowOf(slot.name));
			const value = (isStruck ? slot.words : words).replace(/\s+/g, " ");
			if (input.value !== value && !(slot === current && isTyping)) input.value = value;
			input.placeholder = this.#placeholder(slot);
			input.tabIndex = slot === current ? 0 : -1;
			input.setAttribute("aria-description", STATES[state]);
			input.setAttribute("aria-invalid", `${state === "failing"}`);
			const marks = [record.field(slot).type, state, slot === current && "current", slot.isEnd && "end"];
			/** @type {HTMLElement} */ (input.parentNode).className = `slot ${marks
				.filter(Boolean)
				.map((mark) => `is-${mark}`)
				.join(" ")}${record.isOwed(slot) ? " is-owed" : ""}`;
		}
		for (const [row, node] of this.#rows) {
			node.classList.toggle("removed", record.isRemoved(row));
			node.classList.toggle("current", Boolean(current) && rowOf(current?.name ?? "") === row);
		}
	}

	/**
	 * The slot that an arrow leads to. Up and down keep to a table's column.
	 * @param {Slot} slot
	 * @param {number} way
	 * @param {boolean} isVertical
	 */
	next(slot, way, isVertical) {
		const [row, { order, record }] = [rowOf(slot.name), this];
		const adjacent = order[order.indexOf(slot) + way];
		if (!row || !isVertical || record.field(slot).type === "table" || adjacent?.name === slot.name)
			return adjacent;
		const rows = record.rows[tableOf(row)];
		const other = rows[rows.indexOf(row) + way];
		if (other) return beside(record, slot, other);
		const cells = order.filter(
			({ name }) => rowOf(name) === row && record.fields[fieldOf(name)].type !== "table",
		);
		return order[order.indexOf(way > 0 ? cells[cells.length - 1] : cells[0]) + way];
	}

	/** Notes the slots that can be seen now, with nothing in front of them. */
	noteShown() {
		const { shown } = this.record;
		for (const [slot, input] of this.#inputs) {
			if (shown.has(slot.id)) continue;
			const { x, y, width, height } = input.getBoundingClientRect();
			const isNear = y < innerHeight && y + height > 0;
			if (isNear && document.elementFromPoint(x + width / 2, y + height / 2) === input) shown.add(slot.id);
		}
	}

	/** @returns {keyof typeof STATES} */
	#stateOf(/** @type {Slot} */ slot) {
		const { record } = this;
		const { question } = record.reading(slot);
		if (slot.withheld) return "withheld";
		if (record.failuresOf(slot).length || (question && record.edits[slot.id])) return "failing";
		if (record.edits[slot.id]) return "changed";
		if (slot.warning) return "warned";
		return record.visited.has(slot.id) && !question ? "verified" : slot.status;
	}

	#placeholder(/** @type {Slot} */ slot) {
		const { record } = this;
		if (record.field(slot).type === "table")
			return record.rows[slot.name].some((row) => !record.isRemoved(row)) ? "No other rows" : "No rows";
		const hasOthers = record.slots.some((own) => own.name === slot.name && record.reading(own).words);
		return slot.isEnd && hasOthers ? "No other" : "None";
	}

	#build() {
		const { record, card } = this;
		this.order = [];
		this.#inputs = new Map();
		this.#rows = new Map();
		/** @type {Map<string, Slot[]>} */
		const cells = new Map();
		for (const slot of record.slots) cells.set(slot.name, [...(cells.get(slot.name) ?? []), slot]);
		const fields = Object.entries(record.fields).filter(
			([name, { type }]) => !rowOf(name) && type !== "table",
		);
		find(".record-fields", card).replaceChildren(
			...fields.flatMap(([name, { title }]) => [
				element("dt", { text: title }),
				holding("dd", "", ...this.#slots(cells.get(name), title)),
			]),
		);
		find(".record-tables", card).replaceChildren(
			...Object.keys(record.rows).map((table) => this.#table(table, cells)),
		);
	}

	/**
	 * @param {string} table
	 * @param {Map<string, Slot[]>} cells
	 */
	#table(table, cells) {
		const [prefix, title] = [`${fieldOf(table)}[]`, titleOf(table)];
		const columns = Object.entries(this.record.fields).filter(
			([name, { type }]) => rowOf(name) === prefix && type !== "table",
		);
		const heads = columns.map(([, { title, type }]) =>
			element("th", { text: title, className: `is-${type}` }),
		);
		const rows = this.record.rows[table].map((row, index) => {
			const own = columns.map(([name, column]) => {
				const slots = cells.get(row + name.slice(prefix.length));
				return holding("td", "", ...this.#slots(slots, `${title}, row ${index + 1}: ${column.title}`));
			});
			const node = holding("tr", "", element("th", { text: `${index + 1}` }), ...own);
			this.#rows.set(row, node);
			return node;
		});
		const head = holding("thead", "", holding("tr", "", element("th", { text: title }), ...heads));
		const add = element("button", { className: "quiet", text: "+ Add a row", data: { table } });
		add.tabIndex = -1;
		const foot = holding("div", "foot", ...this.#slots(cells.get(table), `${title}: other rows`), add);
		return holding("section", "grid", holding("table", "", head, holding("tbody", "", ...rows)), foot);
	}

	/**
	 * @param {Slot[] | undefined} slots
	 * @param {string} title
	 */
	#slots(slots, title) {
		return (slots ?? []).map((slot) => {
			const [input, { type }] = [element("input"), this.record.field(slot)];
			const isPicked =
				type === "boolean" ||
				(type === "choice" && slot.options.length > 0 && slot.options.length < FEW_CHOICES);
			Object.assign(input, { dir: "auto", autocomplete: "off", spellcheck: false, maxLength: 2000 });
			input.readOnly = Boolean(slot.withheld) || type === "table" || type === "boolean";
			input.inputMode = isPicked ? "none" : "text";
			input.setAttribute("aria-label", slot.isEnd && type !== "table" ? `${title}: another` : title);
			input.setAttribute("aria-controls", "candidates");
			this.order.push(slot);
			this.#inputs.set(slot, input);
			return holding("span", "slot", input);
		});
	}
}
