// The card of one span: its keys, and what it says about the draft.

import { openDialog } from "../editor/dialogs.js";
import { Draft } from "../editor/draft.js";
import { editor } from "../editor/editor.js";
import { quoted, tell } from "../editor/notices.js";
import { around, find, showOnly } from "../editor/page.js";
import { extentOf, nearestFirst, overlap, Passage, sameParts } from "../editor/passage.js";
import { callReview, deck } from "./deck.js";
import { HINT_LETTERS, PassageView } from "./passage-view.js";
import { registerCard, stage } from "./stage.js";

/** @import { Neighbour, Original } from "../editor/draft.js" */
/** @import { Spot } from "../editor/gestures.js" */
/** @import { Commands, Press } from "../editor/keys.js" */
/** @import { Part, PassageData } from "../editor/passage.js" */
/** @import { Entry } from "../editor/saver.js" */
/** @import { Card } from "./deck.js" */

/** @typedef {{request: Entry["body"], parts: Part[], label: string, rejects: boolean, value: string}} Option */
/** @typedef {Card & Original & {passage: PassageData, shown: Part, sentence: Part, options: Option[]}} SpanData */

const MORE_CONTEXT = 2000; // Characters on each side.
const MOST_TO_MERGE_WITH = 4;

class SpanCard {
	#stopListening;

	/** @param {SpanData} card */
	constructor(card) {
		this.card = card;
		this.draft = new Draft(new Passage(card.passage), card);
		this.view = new PassageView(card.node, this.draft.passage, card);
		card.node.classList.remove("wide");
		editor.gestures = {
			tap: (spot, event) => this.#onTap(spot, event),
			select: (part) => editor.edit((draft) => draft.addPart(part, [])),
		};
		const onResize = () => this.redraw();
		addEventListener("resize", onResize);
		this.#stopListening = [
			editor.changed.listen(() => this.#onChange()),
			editor.described.listen(() => this.#describe()),
			() => removeEventListener("resize", onResize),
		];
		editor.open(this.draft);
		this.view.reveal({ centre: true });
	}

	close() {
		for (const stop of this.#stopListening) stop();
	}

	redraw() {
		this.view.draw(this.draft, this.#neighbours());
	}

	/** @returns {Commands} */
	commands() {
		const { card, draft } = this;
		const options = card.options.map((option, index) => [
			index + 1,
			(/** @type {Press} */ press) => this.#onOption(option, press),
		]);
		/** @type {Commands} */
		const commands = {
			...editor.commands(),
			...Object.fromEntries(options),
			Enter: stage.whenSeen(() => this.#save()),
			r: stage.whenSeen(() => stage.decide({ action: "reject" }, { verb: "reject", parts: card.parts })),
			Escape: () =>
				editor.edit(() => (draft.hints ? Object.assign(draft, { hints: undefined }) : draft.reset())),
			b: () => editor.edit(() => draft.offerHints(draft.edgeOfActivePart(false), this.view.shown)),
			e: () => editor.edit(() => draft.offerHints(draft.edgeOfActivePart(true), this.view.shown)),
			x: () => editor.edit(() => (draft.cut ? Object.assign(draft, { cut: undefined }) : draft.startSplit())),
			m: () => this.#merge(),
			c: () => this.#widen(),
			g: () => this.#showGuideline(),
			...stage.remarks(card.parts),
		};
		return draft.hints ? { ...commands, ...this.#hintCommands(commands) } : commands;
	}

	/** While hints are up every letter stands for one, but a button still does what it says. */
	#hintCommands(/** @type {Commands} */ usual) {
		const pick = (/** @type {Press} */ press) => {
			if (press.button) return usual[press.name]?.(press);
			const at = this.draft.hints?.[HINT_LETTERS.indexOf(press.name)];
			if (at === undefined) return;
			editor.edit((draft) => draft.moveEdge(draft.active, at));
			if (!press.shift) usual.Enter?.(press);
		};
		return Object.fromEntries([...HINT_LETTERS].map((letter) => [letter, pick]));
	}

	#neighbours() {
		return deck.neighboursOf(this.card).filter(({ parts }) => this.draft.passage.holds(parts));
	}

	#onChange() {
		const { card, draft } = this;
		this.redraw();
		this.view.reveal();
		find(".label", card.node).textContent = draft.label;
		find("#spoken").textContent =
			`${draft.label}: ${draft.pieces.map((parts) => draft.passage.quote(parts)).join(", and ")}`;
		stage.element.dataset.active = draft.active % 2 ? "end" : "start";
		const other = draft.mergesWith;
		if (other)
			find(".merging bdi", card.node).textContent =
				`${other.label} ${quoted(draft.passage.quote(other.parts))}`;
		if (draft.hints) stage.setMode("hinting", other ? "Merge" : "Save");
		else if (draft.cut) stage.setMode("splitting", "Split");
		else if (other) stage.setMode("merging", "Merge");
		else if (draft.edited) stage.setMode("editing", "Save");
		else stage.setMode("", "Accept");
		this.#describe();
	}

	/** The old value stays, struck through, until the new edges have been read. */
	#describe() {
		const { reading } = editor;
		const typed = this.draft.value;
		const value = find(".value", this.card.node);
		value.classList.toggle("stale", !reading && typed === undefined);
		if (reading || typed !== undefined) value.textContent = typed ?? reading?.value ?? "";
		if (reading) value.hidden = !reading.typed && !value.textContent;
		find(".checks", this.card.node).textContent = typed ? "" : (reading?.problems.join(" ") ?? "");
	}

	/**
	 * A tap on a word brings the nearer edge to it.
	 * @param {Spot | undefined} spot
	 * @param {PointerEvent} event
	 */
	#onTap(spot, event) {
		const hint = around(event, ".hint");
		if (hint) return editor.edit((draft) => draft.moveEdge(draft.active, Number(hint.dataset.at)));
		const word = spot && around(event, ".passage") !== event.target && this.draft.passage.wordAt(spot.on);
		if (!spot || !word) return;
		editor.edit((draft) => {
			const edge = draft.edges.indexOf(nearestFirst(draft.edges, spot.on + 0.5)[0]);
			const stops = draft.stops(edge, event.altKey ? "character" : "word");
			draft.active = edge;
			draft.moveEdge(edge, nearestFirst(stops, event.altKey ? spot.at : word[edge % 2])[0]);
		});
	}

	#save() {
		const { draft } = this;
		const { parts, label, value, words, mergesWith } = draft;
		if (draft.cut) {
			stage.decide({ action: "split", pieces: draft.pieces, label }, { verb: "split", parts, words });
		} else if (mergesWith) {
			const body = { action: "merge", parts, label, value, others: { [mergesWith.id]: mergesWith.version } };
			stage.decide(body, { verb: "merge", parts, words, absorbs: [mergesWith.id] });
		} else {
			this.#verify(draft.verdict);
		}
	}

	/** A span that already has the draft's edges and label is settled by the same answer. */
	#verify(/** @type {Entry["body"]} */ body, value = this.draft.value) {
		const { parts, label, words, edited } = this.draft;
		const twins = this.#neighbours().filter(
			(other) => other.label === label && sameParts(other.parts, parts),
		);
		stage.decide(body, {
			verb: edited ? "change" : "accept",
			parts,
			words: value ? `${words} → ${value}` : words,
			absorbs: twins.map(({ id }) => id),
		});
	}

	/**
	 * With Shift, an option is only tried.
	 * @param {Option} option
	 * @param {Press} press
	 */
	#onOption(option, press) {
		const { draft } = this;
		if (press.shift) return editor.edit(() => draft.take(option));
		stage.whenSeen(() => {
			if (option.rejects) return stage.decide(option.request, { verb: "reject", parts: this.card.parts });
			draft.take(option);
			if (draft.label !== option.label) return this.#verify(draft.verdict);
			// A rival's answer and a reading bring a value of their own.
			if (option.request.action !== "choose") return this.#verify(option.request, option.value);
			this.#verify({ ...option.request, value: draft.value });
		})(press);
	}

	/** Only spans in the same sentence, or of the same label and on show, are offered: the likeliest first. */
	#merge() {
		const { draft, card, view } = this;
		const [start, end] = extentOf(card.parts);
		const differs = (/** @type {Neighbour} */ other) => Number(other.label !== draft.label);
		const gap = (/** @type {Neighbour} */ { parts }) =>
			Math.max(extentOf(parts)[0] - end, start - extentOf(parts)[1]);
		const candidates = this.#neighbours()
			.filter((other) => overlap(other.parts, [differs(other) ? card.sentence : view.shown]))
			.sort((a, b) => differs(a) - differs(b) || gap(a) - gap(b));
		if (candidates.length) editor.edit(() => draft.mergeWithNext(candidates.slice(0, MOST_TO_MERGE_WITH)));
		else tell("There is no span nearby to merge with.");
	}

	/** First shows all the text that came with the card, and after that fetches more. */
	async #widen() {
		const { card, draft, view } = this;
		if (card.node.matches(".wide")) {
			const { start, end } = draft.passage;
			const stretch = { start: Math.max(start - MORE_CONTEXT, 0), end: end + MORE_CONTEXT };
			const { status, data } = await callReview("context", { document: card.document, ...stretch });
			if (status !== 200 || editor.draft !== draft) return;
			draft.passage = new Passage(data);
		}
		card.node.classList.add("wide");
		view.showAll(draft.passage);
		this.redraw();
		view.reveal({ centre: true });
	}

	#showGuideline() {
		showOnly(".guidelines", `about-${this.draft.label}`);
		openDialog("#guideline");
	}
}

registerCard("span", (/** @type {SpanData} */ card) => new SpanCard(card));
