// The card on show. Each kind of card registers how it is opened, and brings its own keys.

import { ask, openDialog } from "../editor/dialogs.js";
import { editor } from "../editor/editor.js";
import { bindKeys, focusText, pressed, updateBar } from "../editor/keys.js";
import { quoted, tell, warn } from "../editor/notices.js";
import { element, find, findAll } from "../editor/page.js";
import { saver } from "../editor/saver.js";
import { Signal } from "../editor/signal.js";
import { callReview, deck } from "./deck.js";

/** @import { Command, Commands, Press } from "../editor/keys.js" */
/** @import { About, Entry } from "../editor/saver.js" */
/** @import { Card } from "./deck.js" */

/**
 * @typedef {object} CardView
 * @property {() => Commands} commands Its keys, as they are at the moment.
 * @property {() => void} [redraw] Called when the page has learned more about the spans around it.
 * @property {() => void} [focus] Otherwise its text gets the focus.
 * @property {() => void} [close]
 */

const DOUBLE_PRESS_MS = 150;
const PAUSE_AFTER_LOSS_MS = 800;
const MOST_TIME_SPENT_MS = 2e9;

/** @type {Map<string, (card: any) => CardView>} */
const kinds = new Map();

/**
 * @template {Card} Kind
 * @param {string} kind As the card's data gives it.
 * @param {(card: Kind) => CardView} open Called once the card's node is in the page.
 */
export function registerCard(kind, open) {
	kinds.set(kind, open);
}

class Stage {
	element = find("#stage");
	/** @type {Card | undefined} */
	card;
	/** @type {Signal<Card>} */
	shown = new Signal();

	/** @type {CardView | undefined} */
	#view;
	#usualNameOfEnter = find(".bar .primary span").textContent;
	#nameOfEnter = this.#usualNameOfEnter;
	/** @type {string | undefined} The HTML on show while there is no card. */
	#placeholder;
	#shownAt = Infinity;
	#pausedUntil = 0;
	#keystrokes = 0;
	/** @type {Press | undefined} */
	#lastPress;
	/** @type {Press | undefined} The one that decided the card before this. */
	#decidingPress;

	constructor() {
		bindKeys(() => this.#commands());
		pressed.listen((press) => {
			this.#lastPress = press;
			this.#keystrokes++;
		});
		deck.changed.listen(() => this.#update());
		deck.lost.listen(({ card, why }) => {
			this.#pausedUntil = performance.now() + PAUSE_AFTER_LOSS_MS;
			const decidedHere = saver.undoable.some(({ about }) => about.item === card.id);
			if (!decidedHere) warn([`You no longer hold ${quoted(card.quote)}. ${why}`]);
		});
		deck.undoneElsewhere.listen((about) => tell("That is undone. It does not wait for you.", about));
		saver.saved.listen(() => this.#view?.redraw?.());
		saver.changed.listen(() => this.card || updateBar(this.#nameOfEnter));
	}

	start() {
		const ahead = /** @type {HTMLTemplateElement} */ (find("#ahead")).content.children;
		if (!this.element.querySelector(".item")) deck.whyEmpty = this.#placeholder = this.element.innerHTML;
		deck.start([...findAll(".item", this.element), ...ahead]);
	}

	/**
	 * Decides the card on show, and shows the next.
	 * @param {Entry["body"]} body
	 * @param {Omit<About, "document"> & {words?: string}} about
	 */
	decide(body, { words, ...about }) {
		const { card } = this;
		if (!card) return;
		const spent = Math.max(Math.round(performance.now() - this.#shownAt), 0);
		const effort = { keystrokes: this.#keystrokes, time_spent_ms: Math.min(spent, MOST_TIME_SPENT_MS) };
		this.#decidingPress = this.#lastPress;
		deck.decide(card, { ...body, ...effort }, about, words ?? card.quote);
	}

	/**
	 * Neither fast typing, a double press, nor a key meant for a card just lost may decide a card unseen.
	 * @param {Command} command
	 * @returns {Command}
	 */
	whenSeen(command, doublePressMs = DOUBLE_PRESS_MS) {
		return (press) => {
			const before = this.#decidingPress;
			const isDouble =
				press.name === before?.name && press.at - before.at < doublePressMs && this.#keystrokes < 2;
			if (press.repeat || isDouble || press.at <= Math.max(this.#shownAt, this.#pausedUntil))
				this.#keystrokes--;
			else command(press);
		};
	}

	/**
	 * @param {string} mode For the style sheet. It is empty while the card is as it was dealt.
	 * @param {string} nameOfEnter What the main button says.
	 */
	setMode(mode, nameOfEnter) {
		this.element.dataset.mode = mode;
		this.#nameOfEnter = nameOfEnter;
		updateBar(nameOfEnter);
	}

	/**
	 * The keys by which any answer's history is read, and a comment or a question is left on it.
	 * @param {About["parts"]} [parts]
	 * @returns {Commands}
	 */
	remarks(parts) {
		const { card } = this;
		if (!card) return {};
		const leave = (/** @type {string} */ comment) => {
			deck.decide(card, { action: "comment", comment }, { verb: "comment on", parts }, card.quote);
			find(".comments", card.node).append(element("p", { text: comment }));
		};
		const refer = (/** @type {string} */ comment) =>
			this.decide({ action: "refer", comment }, { verb: "refer", parts });
		return {
			h: () => openDialog(".history", card.node),
			n: () => ask("#comment", { onAnswer: leave }),
			a: () => ask("#refer", { onAnswer: refer }),
		};
	}

	openDocument() {
		if (!this.card) return;
		this.card.opened = true;
		find(".source", this.card.node).click();
	}

	/** @returns {Commands} */
	#commands() {
		const undo = (/** @type {Press} */ press) => {
			this.#decidingPress = undefined;
			if (!press.repeat) deck.undo();
		};
		const always = {
			"?": () => openDialog("#keys"),
			z: () => callReview("bring-back", {}).then(() => deck.refill()),
			u: saver.undoable.length ? undo : undefined,
		};
		const [back] = findAll("#back");
		if (!this.card)
			return { ...always, Enter: back && !saver.pending.length ? () => back.click() : undefined };
		const skip = this.whenSeen(() =>
			this.decide({ action: "skip" }, { verb: "skip", parts: editor.draft?.original.parts }),
		);
		return { ...always, s: skip, o: () => this.openDocument(), ...this.#view?.commands() };
	}

	#update() {
		find("#left").textContent = Math.max(deck.left, 0).toLocaleString("en");
		const { top } = deck;
		if (top !== this.card) {
			this.#clear();
			if (top) this.#show(top);
		}
		if (!top) this.#showPlaceholder();
		updateBar(this.#nameOfEnter);
	}

	#clear() {
		for (const dialog of /** @type {HTMLDialogElement[]} */ (findAll("dialog[open]"))) dialog.close();
		this.#view?.close?.();
		this.card = this.#view = this.#placeholder = undefined;
		this.#shownAt = Infinity;
		this.#keystrokes = 0;
		this.#nameOfEnter = findAll("#back").length ? "Back to the sheet" : this.#usualNameOfEnter;
		this.element.dataset.mode = "";
		delete this.element.dataset.ready;
		editor.gestures = editor.text = null;
		editor.open(null);
	}

	#show(/** @type {Card} */ card) {
		// The project has gained a kind of card since the page was loaded.
		if (!kinds.has(card.kind)) return location.reload();
		this.card = card;
		this.#placeholder = deck.whyEmpty = undefined;
		this.element.replaceChildren(card.node);
		this.#view = kinds.get(card.kind)?.(card);
		this.shown.send(card);
		if (this.#view?.focus) this.#view.focus();
		else focusText();
		// A key counts only if it was pressed after the frame that showed the card.
		requestAnimationFrame(() =>
			setTimeout(() => {
				if (card !== this.card) return;
				this.#shownAt = performance.now();
				this.element.dataset.ready = `${card.id}`;
			}),
		);
	}

	#showPlaceholder() {
		const waiting = this.#placeholder ?? find("#waiting").innerHTML;
		const markup = deck.isUndoing ? find("#undoing").innerHTML : deck.whyEmpty || waiting;
		if (markup !== this.#placeholder) this.element.innerHTML = markup;
		this.#placeholder = deck.isUndoing ? undefined : markup;
	}
}

export const stage = new Stage();
