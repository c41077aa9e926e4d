// The items that the page holds. A decision shows the next at once, and is saved behind it.

import { readSetup, session } from "../editor/page.js";
import { request } from "../editor/requests.js";
import { saver } from "../editor/saver.js";
import { Signal } from "../editor/signal.js";

/** @import { Neighbour } from "../editor/draft.js" */
/** @import { About, Entry } from "../editor/saver.js" */

/** @typedef {Neighbour & {document: number, gone: boolean}} KnownSpan */

/**
 * @typedef {object} Card An item, as reviewapp/workbench/cards.py describes it. Each kind adds to this.
 * @property {number} id The item's. A record has its document's, negated.
 * @property {string} kind
 * @property {number} document
 * @property {string} quote The words by which to name it.
 * @property {HTMLElement} node
 * @property {number} [span]
 * @property {number | null} [version] Of its target. After an undo, it is null until the server has said.
 * @property {KnownSpan[]} [neighbours]
 * @property {string[]} [wording] What it says that comes from other answers, and so may change with them.
 * @property {number} [items] How many a record has.
 * @property {boolean} [isKept] It has edits, or was asked for, so it stays on show even without a lease.
 * @property {number[] | null} [alike] If it has a layout, the documents before it that have the same.
 * @property {boolean} [opened] The person has gone on to its document, so its lease is kept.
 */

const REFILL_BELOW = 6;
const MOST_KEPT_FOR_UNDO = 50;
const AWAY_AFTER_MS = 30_000;
const PROMPT_REPLY_MS = 400; // Until then, the person has not begun on the card that is on show.
const IDLE_POLL_MS = 2500;
const IDLE_POLLING_FOR_MS = 600_000;

const ADDRESS = `${session.projectAddress}review/`;
/** @type {{lease: number, until: string | null, left: number}} */
const setup = readSetup();

function parseCards(/** @type {string[]} */ markup) {
	return [...new Range().createContextualFragment(markup.join("")).children];
}

/** The address's filter goes with every call. */
export function callReview(/** @type {string} */ path, /** @type {object} */ body) {
	return request(`${ADDRESS}${path}/${location.search}`, body);
}

class Deck {
	/** @type {Card[]} The first is the one on show. */
	cards = [];
	/** How many items the whole queue has. */
	left = setup.left;
	/** @type {string | undefined} The server's HTML that says why there is no item. */
	whyEmpty;

	/** @type {Signal<void>} */
	changed = new Signal();
	/** @type {Signal<{card: Card, why: string}>} The card on show went to someone else. */
	lost = new Signal();
	/** @type {Signal<About>} Something was undone, but no card came back for it. */
	undoneElsewhere = new Signal();

	/** @type {Map<string, Card>} By the key of the decision that took it away. */
	#decided = new Map();
	/** @type {Map<number, KnownSpan>} The latest that is known of each span near a card. */
	#spans = new Map();
	/** @type {Set<Entry>} Undos of decisions whose cards the page does not have. */
	#awaited = new Set();
	/** Goes up whenever a reply that was asked for earlier may be out of date. */
	#turn = 0;
	/** The key of an approval that is to be saved before more is dealt. */
	#lesson = "";
	#asking = false;
	#askAgain = false;
	#until = setup.until;
	#touchedAt = Date.now();

	/** @param {Element[]} nodes The cards that came with the page. */
	start(nodes) {
		this.cards = this.#admit(nodes);
		saver.saved.listen(({ entry, reply }) => this.#onSaved(entry, reply));
		saver.failed.listen((entry) => this.#onFailed(entry));
		this.#keepLeases();
		this.changed.send();
	}

	/** No card is on show while an undo is about to put another in front. */
	get top() {
		return this.#awaited.size ? undefined : this.cards.at(0);
	}

	get isUndoing() {
		return this.#awaited.size > 0;
	}

	neighboursOf(/** @type {Card} */ card) {
		const taken = this.#unsavedSpans();
		return [...this.#spans.values()].filter(
			({ id, document, gone }) => document === card.document && id !== card.span && !gone && !taken.has(id),
		);
	}

	/**
	 * @param {Card} card
	 * @param {Entry["body"]} body
	 * @param {Omit<About, "document">} about
	 * @param {string} words
	 */
	decide(card, body, about, words) {
		const { id: item, document, span, version } = card;
		const decision = { url: `${ADDRESS}decision/${location.search}`, body: { item, version, ...body } };
		const entry = saver.add({ ...decision, about: { document, item, span, ...about } }, words);
		if (body.action === "comment") return;
		if (body.action === "approve" && card.isKept && card.alike) this.#dealAgainAfter(entry, card);
		this.#turn++;
		this.#decided = new Map([...this.#decided.set(entry.key, card)].slice(-MOST_KEPT_FOR_UNDO));
		this.#drop((other) => other === card || Boolean(other.span && about.absorbs?.includes(other.span)));
		if (!["skip", "refer"].includes(body.action)) this.left -= card.items ?? 1;
		this.changed.send();
		if (this.cards.length < REFILL_BELOW) this.refill();
	}

	/** A corrected record teaches its layout, so the next one like it is dealt again once that is saved. */
	#dealAgainAfter(/** @type {Entry} */ entry, /** @type {Card} */ card) {
		this.#drop(({ alike, isKept }) => Boolean(alike?.includes(card.document) && !isKept));
		this.#lesson = entry.key;
	}

	undo() {
		const entry = saver.undo(`${ADDRESS}decision/${location.search}`);
		if (!entry) return;
		const card = this.#decided.get(entry.body.of ?? "");
		this.#turn++;
		this.#drop(({ id }) => id === entry.about.item);
		if (card) this.cards.unshift(Object.assign(card, { version: null }));
		else this.#awaited.add(entry);
		this.changed.send();
	}

	/** Asks for more items. That also renews the leases, and tells of items that went to someone else. */
	async refill() {
		this.#askAgain = this.#asking;
		if (this.#asking || (!saver.trouble && saver.pending.some(({ key }) => key === this.#lesson))) return;
		this.#asking = true;
		const [turn, unsaved] = [this.#turn, this.#unsavedItems()];
		const held = this.cards.map(({ id }) => id).filter((id) => !unsaved.includes(id));
		const { status, data } = await callReview("more", { held, unsaved });
		if (status === 200 && data) this.#onDealt(data, turn === this.#turn, unsaved.length === 0);
		if (status !== 200 || saver.trouble) await saver.recover();
		this.#asking = false;
		if (this.#askAgain) this.refill();
	}

	/**
	 * @param {{cards: string[], lost: Record<number, string>, left: number, until?: string, idle?: string}} dealt
	 * @param {boolean} isCurrent Otherwise, what was lost may only be what the page has decided since it asked.
	 * @param {boolean} wasAllSaved
	 */
	#onDealt({ cards, lost, left, until, idle }, isCurrent, wasAllSaved) {
		this.#until = until ?? this.#until;
		if (isCurrent) {
			const { top } = this;
			if (top && top.id in lost && !top.isKept) this.lost.send({ card: top, why: lost[top.id] });
			this.#drop(({ id, isKept }) => id in lost && !isKept);
			if (wasAllSaved) this.left = left;
		}
		this.cards.push(...this.#admit(parseCards(cards)));
		this.whyEmpty = isCurrent && wasAllSaved ? idle : undefined;
		this.changed.send();
	}

	/**
	 * @param {Entry} entry
	 * @param {{spans?: KnownSpan[], cards?: string[], affected?: string[], left?: number}} reply
	 */
	#onSaved(entry, { spans = [], cards = [], affected, left }) {
		for (const span of spans) this.#learn(span);
		const returned = parseCards(cards);
		const { item } = entry.about;
		if (entry.body.of) {
			this.#turn++;
			const fresh = this.#admit(returned);
			// What else came back goes behind the card on show, which the person may be about to decide.
			this.cards.splice(this.#awaited.delete(entry) ? 0 : 1, 0, ...fresh);
			if (!returned.some((node) => node.getAttribute("data-item") === `${item}`)) {
				this.#drop(({ id }) => id === item);
				if (!entry.about.inBulk) this.undoneElsewhere.send(entry.about);
			}
		}
		this.#drop((card) => this.#isOutdated(card));
		if (affected) this.#renewDocument(entry, parseCards(affected));
		if (!saver.pending.length) this.left = left ?? this.left;
		this.changed.send();
		if (entry.key === this.#lesson || (!saver.pending.length && !this.cards.length)) this.refill();
	}

	/**
	 * A decision can change, close or raise other questions about its document. These are all that are open now.
	 * @param {Entry} entry
	 * @param {Element[]} nodes
	 */
	#renewDocument({ about, body, at }, nodes) {
		/** @type {Card[]} */
		const open = nodes.map((node) => JSON.parse(node.getAttribute("data-card") ?? ""));
		const unsaved = this.#unsavedItems();
		const isCurrent = (/** @type {Card} */ card) =>
			open.some(({ id, wording }) => id === card.id && `${wording}` === `${card.wording}`);
		const isAffected = (/** @type {Card} */ card) =>
			card.document === about.document && card.kind !== "record";
		this.#drop((card) => isAffected(card) && !unsaved.includes(card.id) && !isCurrent(card));
		const isPrompt = !body.of && !saver.pending.length && Date.now() - at < PROMPT_REPLY_MS;
		const all = [...this.cards, ...this.#admit(nodes)];
		const inOrder = open.flatMap(({ id }) => all.filter((card) => card.id === id));
		this.cards = [...new Set([...(isPrompt ? [] : this.cards.slice(0, 1)), ...inOrder, ...all])];
		this.#turn++;
	}

	#onFailed(/** @type {Entry} */ entry) {
		this.#awaited.delete(entry);
		if (entry.body.of) this.#drop(({ id }) => id === entry.about.item);
		this.changed.send();
		this.refill();
	}

	/** The cards among these that are new to the page, and that no decision of its own has overtaken. */
	#admit(/** @type {Element[]} */ nodes) {
		const [unsavedItems, unsavedSpans] = [this.#unsavedItems(), this.#unsavedSpans()];
		/** @type {Card[]} */
		const admitted = [];
		for (const node of nodes) {
			/** @type {Card} */
			const card = { ...JSON.parse(node.getAttribute("data-card") ?? ""), node };
			for (const span of card.neighbours ?? []) this.#learn(span);
			if (this.#isOutdated(card) || unsavedItems.includes(card.id) || unsavedSpans.has(card.span)) continue;
			const held = this.cards.find(({ id }) => id === card.id);
			if (held) held.version ??= card.version;
			else admitted.push(card);
		}
		return admitted;
	}

	#isOutdated(/** @type {Card} */ { span, version }) {
		return Boolean(span && version && (this.#spans.get(span)?.version ?? 0) > version);
	}

	#learn(/** @type {KnownSpan} */ span) {
		if ((this.#spans.get(span.id)?.version ?? 0) <= span.version) this.#spans.set(span.id, span);
	}

	#drop(/** @type {(card: Card) => boolean} */ test) {
		this.cards = this.cards.filter((card) => !test(card));
	}

	#unsavedItems() {
		const deciding = saver.pending.filter(({ body }) => body.action !== "comment");
		return deciding.flatMap(({ about, body }) => about.item ?? body.item ?? []);
	}

	/** The spans that an unsaved decision changes, so that what the page knows of them is out of date. */
	#unsavedSpans() {
		const changing = saver.pending.filter(({ body }) => !["comment", "skip", "refer"].includes(body.action));
		/** @type {Set<number | undefined>} */
		const spans = new Set(changing.flatMap(({ about }) => [about.span, ...(about.absorbs ?? [])]));
		spans.delete(undefined);
		return spans;
	}

	/** A page that nobody touches stops asking, so that its leases and its sign-in run out. */
	#keepLeases() {
		const refillIfTouchedWithin = (/** @type {number} */ milliseconds) => {
			if (!document.hidden && Date.now() - this.#touchedAt < milliseconds) this.refill();
		};
		const leaseMs = setup.lease * 1000;
		setInterval(() => refillIfTouchedWithin(leaseMs / 2), Math.min(leaseMs / 3, AWAY_AFTER_MS));
		setInterval(() => {
			if (!this.cards.length || saver.trouble) refillIfTouchedWithin(IDLE_POLLING_FOR_MS);
		}, IDLE_POLL_MS);
		for (const type of ["keydown", "pointermove", "focus"]) {
			addEventListener(type, () => {
				const wasAway = Date.now() - this.#touchedAt > AWAY_AFTER_MS;
				this.#touchedAt = Date.now();
				if (wasAway) this.refill();
			});
		}
		addEventListener("pagehide", () => {
			const held = this.cards.filter((card) => !card.opened).map(({ id }) => id);
			if (held.length) callReview("release", { held, until: this.#until });
		});
		addEventListener("pageshow", ({ persisted }) => (persisted ? location.reload() : this.refill()));
	}
}

export const deck = new Deck();
