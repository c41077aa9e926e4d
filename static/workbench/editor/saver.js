// Sends each decision in order, under one key, until the server takes or refuses it.
// Decisions wait in the browser's storage, so they must never quote the document.

import { session } from "./page.js";
import { renewSession, request } from "./requests.js";
import { Signal } from "./signal.js";
import { Shelf } from "./storage.js";

/** @import { Part } from "./passage.js" */

/**
 * @typedef {object} About What a decision is about, so that any page can name it and lead to it.
 * @property {string} verb What the person did, such as "accept". See DONE in notices.js.
 * @property {number} document
 * @property {number} [item]
 * @property {number} [span]
 * @property {Part[]} [parts] Where its words are. Without them, it is about the whole document.
 * @property {number[]} [absorbs] Other spans that it settles: one that it merges with, or lands on.
 * @property {(number | string | undefined)[]} [verifies] The spans of a link or an attribute that it verifies.
 * @property {{source: number | string, target: number | string | null}} [replaces] The ends of a link that it corrects.
 * @property {boolean} [inBulk] It was about many spans, in any documents.
 */

/**
 * @typedef {object} Entry A decision on its way.
 * @property {string} key Its idempotency key, by which it is also undone.
 * @property {string} url
 * @property {{action: string, of?: string} & Record<string, any>} body An undo is `of` a key. A span
 *   that is not saved yet is named by the key of the decision that adds it, until the server has given its id.
 * @property {About} about For an undo, that of the decision which it undoes.
 * @property {number} at When it was made.
 */

/** @typedef {Entry & {why: string, refusedAt: number}} Refusal */

const REFUSING_STATUSES = [400, 404, 409, 413, 422];
const MOST_UNDOABLE = 100;

const owner = `${session.user}:${session.slug}:`;
const pendingShelf = new Shelf("localStorage", `unsaved:${owner}`);
const refusedShelf = new Shelf("localStorage", `refused:${owner}`);
const tabShelf = new Shelf("sessionStorage", `tab:${owner}`);

/** In the order in which they were made. One that an earlier version left says less about itself. */
function entriesOn(/** @type {Shelf} */ shelf) {
	const entries = shelf.all().map((entry) => ({ about: { verb: entry.body.action, document: 0 }, ...entry }));
	return entries.sort((a, b) => a.at - b.at);
}

const isComment = (/** @type {Entry} */ entry) => entry.body.action === "comment";

/** The names under which an entry's body has a span that another decision, with this key, adds. */
const mentionsOf = (/** @type {string} */ key, /** @type {Entry} */ { body }) =>
	Object.keys(body).filter((name) => name !== "of" && body[name] === key);

/**
 * @param {Entry} one
 * @param {Entry} other
 */
function shareTarget({ about: one }, { about: other }) {
	if (one.span || other.span) return one.span === other.span;
	return Boolean(one.item) && one.item === other.item;
}

class Saver {
	/** @type {Entry[]} */
	pending = entriesOn(pendingShelf);
	/** @type {Refusal[]} Each stays until the person dismisses it, or decides the same thing again. */
	refusals = entriesOn(refusedShelf);
	/** @type {{key: string, about: About}[]} This tab's decisions, on whichever page, the latest last. */
	undoable = tabShelf.get("undoable") ?? [];
	/** @type {"" | "offline" | "signed-out"} */
	trouble = "";

	/** @type {Signal<Entry>} */
	added = new Signal();
	/** @type {Signal<{entry: Entry, reply: any}>} */
	saved = new Signal();
	/** @type {Signal<Entry>} It was refused, or given up with the decision that it followed. */
	failed = new Signal();
	/** @type {Signal<void>} */
	changed = new Signal();

	/** @type {Map<string, string>} By key. They are kept in memory only. */
	#words = new Map();
	#sending = false;
	#failures = 0;
	#retry = 0;

	start() {
		for (const type of ["online", "focus"]) addEventListener(type, () => this.#send());
		this.#announce();
		this.#send();
	}

	/**
	 * @param {Pick<Entry, "url" | "body" | "about">} decision
	 * @param {string} [words] What the person saw, by which to name the decision.
	 */
	add(decision, words) {
		const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
		const entry = { ...decision, key, at: Math.max(Date.now(), (this.pending.at(-1)?.at ?? 0) + 1) };
		if (words !== undefined) this.#words.set(key, words);
		this.pending.push(entry);
		pendingShelf.put(key, entry);
		if (!entry.body.of && !isComment(entry)) {
			this.undoable = [...this.undoable, { key, about: entry.about }].slice(-MOST_UNDOABLE);
		}
		this.added.send(entry);
		this.#announce();
		this.#send();
		return entry;
	}

	/** Takes back the tab's latest decision, whichever page it was made on. */
	undo(/** @type {string} */ url) {
		const latest = this.undoable.pop();
		if (!latest) return undefined;
		const body = { action: "undo", of: latest.key };
		return this.add({ url, body, about: latest.about }, this.#words.get(latest.key));
	}

	/** Lets undo reach a decision that a form made under this key. */
	remember(/** @type {string} */ key, /** @type {About} */ about) {
		this.forget(key);
		this.undoable.push({ key, about });
		this.#announce();
	}

	/** It was undone in another way, so undo must pass over it. */
	forget(/** @type {string} */ key) {
		this.undoable = this.undoable.filter((one) => one.key !== key);
		this.#announce();
	}

	dismiss(/** @type {Refusal} */ refusal) {
		this.refusals = this.refusals.filter((other) => other !== refusal);
		refusedShelf.remove(refusal.key);
		this.#announce();
	}

	/** The words of a decision. After a reload only the server has them, and it may not answer. */
	async wordsOf(/** @type {Entry} */ { key, about }) {
		if (!this.#words.has(key) && about.document) {
			const place = { document: about.document, parts: about.parts };
			const { status, data } = await request(`${session.projectAddress}review/words/`, place);
			if (status === 200) this.#words.set(key, data.words);
		}
		return this.#words.get(key);
	}

	/** Finds out what is wrong, if anything is. Under someone else's sign-in, the decisions must wait. */
	async recover() {
		this.trouble = await renewSession();
		this.#announce();
		return !this.trouble;
	}

	#announce() {
		tabShelf.put("undoable", this.undoable);
		this.changed.send();
	}

	async #send() {
		if (this.#sending) return;
		this.#sending = true;
		clearTimeout(this.#retry);
		while (this.pending.length && (!this.#failures || (await this.recover()))) {
			if (await this.#deliver(this.pending[0])) {
				this.#failures = 0;
			} else if (this.#failures++) {
				this.trouble = "offline";
				this.#announce();
				break;
			}
		}
		this.#sending = false;
		if (this.pending.length) {
			this.#retry = setTimeout(() => this.#send(), Math.min(500 * this.#failures++, 4000));
		}
	}

	/** Gives whether the server answered for it, one way or the other. */
	async #deliver(/** @type {Entry} */ entry) {
		const { status, data } = await request(entry.url, entry.body, { "Idempotency-Key": entry.key });
		// A first 403 may only mean a stale token, which is renewed before the second try.
		const refused = REFUSING_STATUSES.includes(status) || (status === 403 && this.#failures > 0);
		if (!data || (status >= 300 && !refused)) return false;
		if (refused) this.#onRefused(entry, data.detail);
		else this.#onSaved(entry, data);
		this.#announce();
		return true;
	}

	/**
	 * @param {Entry} entry
	 * @param {any} reply
	 */
	#onSaved(entry, reply) {
		if (reply.span) this.#nameSpan(entry.key, reply.span);
		this.#dequeue(entry);
		if (reply.span) entry.about.span ??= reply.span; // A new span has an id only now.
		for (const refusal of this.refusals) {
			const decidedAgain = shareTarget(refusal, entry) && entry.at > refusal.refusedAt;
			if (decidedAgain && !entry.body.of && isComment(refusal) === isComment(entry)) this.dismiss(refusal);
		}
		this.saved.send({ entry, reply });
	}

	/**
	 * What was done next to the same target assumed this decision, and might overwrite something that the
	 * person has not seen. So it fails too. A decision that they have already taken back is no loss.
	 * @param {Entry} entry
	 * @param {string} why
	 */
	#onRefused(entry, why) {
		const follows = (/** @type {Entry} */ later) =>
			mentionsOf(entry.key, later).length > 0 ||
			(shareTarget(entry, later) && !isComment(entry) && !isComment(later));
		const failed = [entry];
		for (const later of this.pending.slice(1)) {
			if (follows(later) || failed.some(({ key }) => key === later.body.of)) failed.push(later);
		}
		for (const one of failed) {
			this.#dequeue(one);
			this.undoable = this.undoable.filter(({ key }) => key !== one.key);
			if (failed.some((other) => other.body.of === one.key || one.body.of === other.key)) continue;
			const refusal = { ...one, why, refusedAt: Date.now() };
			this.refusals.push(refusal);
			refusedShelf.put(one.key, refusal);
		}
		for (const one of failed) this.failed.send(one);
	}

	/** Puts a new span's id in the decisions that wait with its key. */
	#nameSpan(/** @type {string} */ key, /** @type {number} */ span) {
		for (const later of this.pending) {
			for (const name of mentionsOf(key, later)) {
				later.body[name] = span;
				if (name === "span") later.about.span = span;
				pendingShelf.put(later.key, later);
			}
		}
	}

	#dequeue(/** @type {Entry} */ entry) {
		this.pending = this.pending.filter((other) => other !== entry);
		pendingShelf.remove(entry.key);
	}
}

export const saver = new Saver();
