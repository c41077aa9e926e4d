// A record beside its page: which slot is chosen, what is being typed, and what each command does.

import { ask, withReason } from "../editor/dialogs.js";
import { editor } from "../editor/editor.js";
import { quoted, tell } from "../editor/notices.js";
import { around, find } from "../editor/page.js";
import { sameParts } from "../editor/passage.js";
import { saver } from "../editor/saver.js";
import { callReview, deck } from "../review/deck.js";
import { stage } from "../review/stage.js";
import { Form } from "./form.js";
import { drawPanel } from "./panel.js";
import { OpenRecord, rowOf, tableOf } from "./record.js";
import { breakIn, joinRows, likewise, placedAt, removeRow, splitRow } from "./rows.js";
import { Source } from "./source.js";

/** @import { Spot } from "../editor/gestures.js" */
/** @import { Commands } from "../editor/keys.js" */
/** @import { Search } from "./panel.js" */
/** @import { Edit, Option, RecordData, Slot } from "./record.js" */

// A slot that the keys only pass through has not been visited.
const VISIT_MS = { asked: 120, warned: 300, accepted: 600 };
const DOUBLE_PRESS_MS = 300; // Nobody has read a record in that time.
const ASK_AFTER_MS = 60;
const HAS_KEYBOARD = "(any-pointer: fine)";

/**
 * A whole number or date is meant as it stands, and not as the beginning of another.
 * @param {{exact: Option[], others: Option[], isValue: boolean}} found
 * @param {Option} asTyped
 */
function inOrder({ exact, others, isValue }, asTyped) {
	return isValue ? [...exact, asTyped, ...others] : [...exact, ...others, asTyped];
}

/** @returns {Edit} */
function editFor(/** @type {Option} */ { words, parts }) {
	if (parts.length) return { parts, words };
	return words ? { value: words, words } : { none: true, words };
}

export class Screen {
	/** @type {Search | undefined} While the person types. */
	search;

	#since = 0;
	#isVisiting = false;
	/** @type {Slot | undefined} */
	#clicked;
	/** @type {Set<Slot>} Those that have been the chosen one, however briefly. */
	#reached = new Set();
	/** @type {Promise<unknown> | undefined} Until all that was entered ahead of its matches has them. */
	#matching;
	#turns = { check: 0, find: 0 };
	/** @type {Promise<void> | undefined} Until the server has read the latest edit. */
	#checking;
	/** @type {AbortController | undefined} While it is on show. */
	#open;
	/** @type {Slot | undefined} The latest that was mended, whose column may follow. */
	#mended;

	/** It is made before its turn, so that it is drawn and its page is there. @param {RecordData} card */
	constructor(card) {
		this.card = card;
		if (!card.node.isConnected) document.adoptNode(card.node); // In a template, no picture would load.
		const record = new OpenRecord(card);
		this.record = record;
		this.form = new Form(card.node, record);
		this.source = new Source(card);
		const refused = saver.refusals.findLast(({ about, body }) => about.item === card.id && body.entries);
		if (refused) record.change(() => record.restore(/** @type {any} */ (refused.body)));
		this.form.draw();
		const { order } = this.form;
		const named = order.find(({ name }) => name === card.chosen);
		/** @type {Slot} */
		this.current = named ?? order.find((slot) => record.isInDoubt(slot)) ?? order[0];
		// An Enter out of habit must not pass a warning, even one at which the record opens.
		this.#isVisiting = !this.current.warning && (Boolean(named) || this.current.isAsked);
		this.source.pages?.fetch(this.current.parts[0]?.[0] ?? 0);
	}

	open() {
		const { card, form, source } = this;
		this.#open = new AbortController();
		const { signal } = this.#open;
		signal.onabort = editor.changed.listen(() => this.#onDraft());
		card.node.addEventListener("focusin", ({ target }) => this.#onFocus(form.slotOf(target)), { signal });
		card.node.addEventListener("pointerdown", (event) => this.#onPointerDown(event), { signal });
		card.node.addEventListener("click", (event) => this.#onClick(event), { signal });
		card.node.addEventListener("input", () => this.type(), { signal });
		source.node.addEventListener("pointerup", () => this.focus(), { signal });
		for (const type of ["scroll", "resize"])
			addEventListener(type, () => form.noteShown(), { capture: true, signal });
		addEventListener("resize", () => source.draw(), { signal });
		addEventListener("beforeunload", (event) => this.record.isEdited && event.preventDefault(), { signal });
		editor.gestures = {
			tap: (spot, event) => this.#onTap(spot, event),
			select: (part) => this.set(placedAt(source.passage, [part]), "place"),
		};
		stage.setMode("record", "Approve");
		source.open();
		this.#since = performance.now();
		this.draw();
		source.reveal();
		if (this.record.isEdited) this.#check();
		requestAnimationFrame(() => form.noteShown());
		return this;
	}

	close() {
		this.#open?.abort();
		this.#open = this.search = undefined;
		this.source.pages?.close();
	}

	/** On a phone, focus would raise a keyboard over the record. */
	focus({ always = false } = {}) {
		const input = this.form.input(this.current);
		if (always || matchMedia(HAS_KEYBOARD).matches) input.focus({ preventScroll: true });
		if (!this.search && document.activeElement === input) input.select();
		input.scrollIntoView({ block: "nearest", inline: "nearest" });
	}

	draw() {
		const { record, current, search, card } = this;
		if (!this.#open) return;
		const hadFocus = card.node.contains(document.activeElement);
		this.form.draw(current, Boolean(search));
		drawPanel(find(".record-panel", card.node), record, current, { search, alike: this.#alike().length });
		this.#drawSource();
		card.isKept ||= record.isEdited;
		card.node.classList.toggle("edited", record.isEdited);
		stage.setMode("record", search ? "Set it" : "Approve");
		if (hadFocus && !search) this.focus();
	}

	go(/** @type {Slot | undefined} */ slot) {
		if (!slot) return;
		this.#leave();
		[this.current, this.#isVisiting] = [slot, true];
		this.draw();
		this.focus();
		this.source.reveal(this.record.reading(slot).parts[0]?.[0] ?? this.record.placeOfRow(slot));
		this.form.noteShown();
	}

	/**
	 * @param {Edit | undefined} edit Without one, the slot is as it came.
	 * @param {string} [how] Edits of a slot that follow each other and give the same are taken back together.
	 */
	set(edit, how) {
		const { record, current } = this;
		this.search = undefined;
		if (current.withheld || record.field(current).type === "table") return this.draw();
		this.#change(() => {
			this.current = this.#mended = record.edit(current, edit);
		}, how && `${how} ${current.id}`);
	}

	/** A choice takes one key, so the next doubt follows at once. */
	pick(/** @type {Option} */ option) {
		const { current, record } = this;
		const isKept =
			option.words === current.words && sameParts(option.parts, current.parts) && !current.question;
		record.visited.add(current.id);
		if (isKept && !record.edits[current.id]) this.draw();
		else
			this.set(
				isKept
					? undefined
					: {
							option: option.key,
							words: option.words,
							parts: option.parts.length ? option.parts : undefined,
						},
			);
		this.source.reveal();
		if (!["boolean", "choice"].includes(record.field(current).type) || current.isEnd || this.#alike().length)
			return;
		this.go(this.nextDoubt());
	}

	nextDoubt(isBack = false) {
		const order = isBack ? this.form.order.toReversed() : this.form.order;
		return order.slice(order.indexOf(this.current) + 1).find((slot) => this.record.isInDoubt(slot));
	}

	/** The first doubt that the person has not been to. */
	missedDoubt() {
		const isMissed = (/** @type {Slot} */ slot) => slot !== this.current && !this.#reached.has(slot);
		return this.form.order.find((slot) => isMissed(slot) && this.record.isInDoubt(slot));
	}

	/** What is in the chosen input is looked for in the document. */
	type() {
		const { card, current, record } = this;
		const typed = this.form.input(current).value.trim();
		const asTyped = { key: "", words: typed, parts: [], reason: typed ? "As you typed it" : "" };
		this.search = { typed, options: [asTyped], chosen: 0, literal: 0 };
		this.draw();
		if (!typed) return;
		const row = rowOf(current.name) ? record.slotsOf(rowOf(current.name)) : [];
		const sought = {
			document: card.document,
			name: current.name.replace("[+", "["),
			typed,
			near: record.placeOfRow(current),
			taken: row.flatMap((slot) => (slot === current ? [] : (record.reading(slot).parts[0]?.[0] ?? []))),
		};
		this.search.sought = sought;
		this.#ask(
			"find",
			() => sought,
			(found) => {
				if (this.search?.typed !== typed) return;
				const options = inOrder(found, asTyped);
				const literal = found.exact.length ? 0 : options.indexOf(asTyped);
				this.search = { typed, options, chosen: 0, literal };
				this.moveInSearch(0);
			},
		);
	}

	moveInSearch(/** @type {number} */ way) {
		const { search } = this;
		if (!search) return;
		search.chosen = (search.chosen + way + search.options.length) % search.options.length;
		if (way) search.literal = search.chosen;
		this.draw();
		this.source.reveal();
	}

	/** @param {number} [index] Of a match. Without one, nothing but what was typed or chosen is taken. */
	endSearch(index) {
		const { search } = this;
		if (search) this.set(editFor(search.options[index ?? search.literal]));
	}

	/** Takes back the latest edit. */
	takeBack() {
		this.search = undefined;
		this.record.takeBack();
		this.#changed();
	}

	/** @returns {Commands} By the names that the buttons give. */
	commands() {
		const { card, current, record, source } = this;
		const row = record.field(current).type === "table" ? "" : rowOf(current.name);
		const isFree = !record.slotsOf(row).some(({ withheld }) => withheld);
		const handOn = (/** @type {string} */ action, comment = "") => {
			stage.decide({ action, comment, answer: current.answer }, { verb: action });
			if (record.isEdited) tell("Your changes to it were not saved. Undo brings them back.");
		};
		const comment = (/** @type {string} */ comment) => {
			deck.decide(
				card,
				{ action: "comment", comment, answer: current.answer },
				{ verb: "comment on" },
				card.quote,
			);
			current.notes = [...current.notes, `You: “${comment}”`];
			this.draw();
		};
		// Someone who has opened one document does not mean to undo their work in another.
		const isAlone =
			new URLSearchParams(location.search).has("document") &&
			saver.undoable.at(-1)?.about.document !== card.document;
		return {
			Enter: this.search ? () => this.#takeMatch() : stage.whenSeen(() => this.#approve(), DOUBLE_PRESS_MS),
			Escape: () => this.#reset(),
			r: () => this.set({ none: true, words: "" }),
			...(isAlone && { u: undefined }),
			...(record.isEdited && { u: () => this.takeBack() }),
			s: card.items ? stage.whenSeen(() => handOn("skip")) : undefined,
			a: card.items ? () => ask("#refer", { onAnswer: (question) => handOn("refer", question) }) : undefined,
			n: () => ask("#comment", { onAnswer: comment }),
			t: source.pages && (() => source.toggle()),
			"+": () => source.pages?.zoom(1),
			"-": () => source.pages?.zoom(-1),
			earlier: () => source.turn(-1),
			later: () => source.turn(1),
			i: () => this.#addRow(row ? tableOf(row) : current.name, row),
			k: row && isFree ? () => this.#change(() => removeRow(record, row)) : undefined,
			x: row && isFree ? () => this.#split(row) : undefined,
			j: row && isFree ? () => this.#join(row) : undefined,
			c: () => this.#mendColumn(),
		};
	}

	/** If the matches have yet to come, the typed words stand in for the first, so that no key is held up. */
	#takeMatch() {
		const { record, search } = this;
		this.endSearch(search?.chosen);
		if (!search?.sought) return;
		const slot = this.current;
		const standIn = record.edits[slot.id];
		const matching = callReview("find", search.sought).then(({ status, data }) => {
			if (status !== 200 || !standIn || record.edits[slot.id] !== standIn) return;
			record.edit(slot, editFor(inOrder(data, search.options[0])[0]));
			this.#changed();
		});
		this.#matching = Promise.all([this.#matching, matching]);
	}

	async #approve() {
		const { card, record, form } = this;
		this.#leave();
		form.noteShown();
		if (this.#matching) await this.#matching;
		while (this.#checking) await this.#checking;
		if (stage.card !== card || this.search || document.querySelector("dialog[open]")) return;
		const { obstacle } = record;
		if (obstacle) {
			form.input(obstacle.slot).scrollIntoView({ block: "start", inline: "nearest" });
			this.go(obstacle.slot);
			return record.reading(obstacle.slot).question ? tell("Settle this one first.") : tell(obstacle.why);
		}
		withReason(
			record.failures.map(({ message }) => message),
			(remark) => {
				const excuses = record.failures.map(({ key }) => key);
				stage.decide({ action: "approve", ...record.entered, excuses, ...remark }, { verb: "approve" });
			},
		);
	}

	/** Ends whatever was under way in the chosen slot. */
	#leave() {
		this.endSearch();
		const { current, record } = this;
		const stay = performance.now() - this.#since;
		const needed = current.warning ? VISIT_MS.warned : VISIT_MS[current.isAsked ? "asked" : "accepted"];
		if (this.#isVisiting && stay >= needed) record.visited.add(current.id);
		this.#reached.add(current);
		this.#since = performance.now();
	}

	#reset() {
		const { current, record } = this;
		const isEdited = !this.search && current.id in record.edits;
		this.search = undefined;
		if (isEdited) this.set(undefined);
		else this.draw();
	}

	/**
	 * @param {() => unknown} change
	 * @param {string} [what]
	 */
	#change(change, what) {
		this.record.change(change, what);
		this.#changed();
	}

	#changed() {
		const { record, form } = this;
		const at = form.order.indexOf(this.current);
		if (!record.slots.includes(this.current)) {
			const isLeft = (/** @type {Slot} */ slot) => record.slots.includes(slot);
			this.current = form.order.slice(at).find(isLeft) ?? record.slots[0];
			this.#isVisiting = false;
		}
		this.draw();
		this.#check();
	}

	#check() {
		const { card, record } = this;
		let { entered } = record;
		const body = () => {
			entered = record.entered;
			return { document: card.document, ...entered };
		};
		const checking = this.#ask("check", body, (reply) => {
			record.takeReadings(entered, reply);
			this.draw();
			if (!this.search && !this.card.node.querySelector(".dragging")) this.source.reveal();
		}).then(() => {
			if (this.#checking === checking) this.#checking = undefined;
		});
		this.#checking = checking;
	}

	/**
	 * Asks once the keys have paused. With no connection the person works on, and all is checked when it is saved.
	 * @param {"check" | "find"} path
	 * @param {() => object} body
	 * @param {(reply: any) => void} onReply Not called if a later question has been asked since.
	 */
	async #ask(path, body, onReply) {
		const turn = ++this.#turns[path];
		// After an undo, the server must first have the record as the page does.
		const isBehind = () => !saver.trouble && saver.pending.some(({ about }) => about.item === this.card.id);
		do await new Promise((resolve) => setTimeout(resolve, ASK_AFTER_MS));
		while (isBehind());
		if (turn !== this.#turns[path]) return;
		const { status, data } = await callReview(path, body());
		if (turn !== this.#turns[path]) return;
		if (status === 200) onReply(data);
		else if (data?.detail) tell(data.detail);
	}

	#alike() {
		const { record, source, current } = this;
		return this.#mended === current && !this.search ? likewise(record, source.passage, current) : [];
	}

	#mendColumn() {
		const edits = this.#alike();
		if (edits.length) this.#change(() => edits.map(([slot, edit]) => this.record.edit(slot, edit)));
	}

	/**
	 * @param {string} table
	 * @param {string} [after]
	 */
	#addRow(table, after) {
		if (!this.record.rows[table]) return;
		let row = "";
		this.#change(() => {
			row = this.record.addRow(table, after);
		});
		this.go(this.record.slotsOf(row)[0]);
	}

	#split(/** @type {string} */ row) {
		const { record, source } = this;
		const cut = breakIn(record, source.passage, row);
		if (cut !== undefined) return this.#change(() => splitRow(record, source.passage, row, cut));
		this.#addRow(tableOf(row), row);
		tell("No value of that row stands on a second line, so the new row is empty. Type or drag its values.");
	}

	#join(/** @type {string} */ row) {
		const { record, source } = this;
		const rows = record.rows[tableOf(row)];
		const lower = rows.slice(rows.indexOf(row) + 1).find((other) => !record.isRemoved(other));
		if (!lower) return tell("There is no row below this one.");
		if (record.slotsOf(lower).some(({ withheld }) => withheld))
			return tell("The row below is with someone else.");
		this.#change(() => {
			const dropped = joinRows(record, source.passage, row, lower);
			if (dropped.length) tell(`The joined row has no room for ${dropped.map(quoted).join(" and ")}.`);
		});
	}

	#drawSource() {
		const { record, current, search } = this;
		const [own, row] = [record.reading(current), rowOf(current.name)];
		const values = record.slots.map((slot) => ({
			parts: slot === current ? [] : record.reading(slot).parts,
			status: record.edits[slot.id] ? "verified" : slot.status,
		}));
		const options = (search?.options ?? own.options).map(({ parts }, index) => ({
			parts: search || !sameParts(parts, own.parts) ? parts : [],
			status: "candidate",
			tag: search ? "" : `${index + 1}`,
		}));
		const lit = {
			parts: row ? record.slotsOf(row).flatMap((slot) => record.reading(slot).parts) : [],
			status: "lit",
		};
		const parts = search ? search.options[search.chosen].parts : own.parts;
		this.source.show([lit, ...values, ...options], parts, !search && !current.withheld);
	}

	/** An edge was moved, by a key or by its handle. */
	#onDraft() {
		const { draft, editable } = editor;
		if (!draft || !editable || sameParts(draft.parts, this.record.reading(this.current).parts)) return;
		this.set(placedAt(this.source.passage, draft.parts), "place");
	}

	/** A tap on another value goes to its slot, and one on any other word takes that word. */
	#onTap(/** @type {Spot | undefined} */ spot, /** @type {PointerEvent} */ event) {
		const { record, source, current } = this;
		if (!spot || !source.isOnAWord(spot, event)) return;
		const covers = (/** @type {{parts: number[][]}} */ { parts }) =>
			parts.some(([start, end]) => start <= spot.on && spot.on < end);
		const owner = [current, ...record.slots].find((slot) => covers(record.reading(slot)));
		const [option, word] = [record.reading(current).options.find(covers), source.passage.wordAt(spot.on)];
		if (owner === current) return;
		if (option) this.pick(option);
		else if (owner) this.go(owner);
		else if (word) this.set(placedAt(source.passage, [word]));
	}

	#onFocus(/** @type {Slot | undefined} */ slot) {
		if (slot && slot !== this.current) this.go(slot);
	}

	/** A first click chooses a slot, with all its text, and a second places the caret. A button leaves the focus be. */
	#onPointerDown(/** @type {PointerEvent} */ event) {
		if (event.pointerType !== "mouse") return;
		const slot = this.form.slotOf(event.target);
		const isFirst = slot && (slot !== this.current || (slot !== this.#clicked && !this.search));
		if (isFirst || around(event, "button")) event.preventDefault();
		if (isFirst) this.go(slot);
		this.#clicked = slot;
	}

	#onClick(/** @type {MouseEvent} */ event) {
		const { option, table } = around(event, "button")?.dataset ?? {};
		if (table) this.#addRow(table);
		else if (option && this.search) this.endSearch(Number(option));
		else if (option) this.pick(this.record.reading(this.current).options[Number(option)]);
	}
}
