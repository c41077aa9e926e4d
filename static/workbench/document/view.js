// The document on show and the span that is chosen in it, kept in step with the server.

import { Draft } from "../editor/draft.js";
import { editor } from "../editor/editor.js";
import { selectOn } from "../editor/gestures.js";
import { focusText } from "../editor/keys.js";
import { addressOf, tell } from "../editor/notices.js";
import { find, findAll, readSetup, session } from "../editor/page.js";
import { Passage, sameParts } from "../editor/passage.js";
import { request } from "../editor/requests.js";
import { saver } from "../editor/saver.js";
import { Signal } from "../editor/signal.js";
import { TextView } from "../editor/text.js";
import { fetchDocument } from "./fetching.js";
import { marksWith } from "./marks.js";
import { describeChosen, describeDocument, describeValue } from "./panel.js";
import { placeIn, returnTo } from "./place.js";
import { recent } from "./recent.js";
import { drawDraft, drawMarks } from "./sheet.js";

/** @import { About, Entry } from "../editor/saver.js" */
/** @import { Contents, Fetched, Setup } from "./fetching.js" */
/** @import { Mark } from "./marks.js" */
/** @import { Place } from "./place.js" */

const RETRY_MS = 2000;

function textOf(/** @type {Contents} */ { passage }) {
	const paper = find("#paper");
	return new TextView(new Passage(passage), { element: paper, paragraph: find("#text"), frame: paper });
}

class DocumentView {
	/** @type {Setup} */
	setup = readSetup();
	contents = this.setup.contents;
	text = textOf(this.contents);
	/** @type {Mark[]} */
	marks = [];
	/** @type {Mark | undefined} As it was when the draft began, which is what a decision on it is checked against. */
	chosen;
	/** When the chosen span came on show as it now is. */
	chosenAt = 0;
	/** True while another section or document is on its way. */
	isLoading = false;

	/** @type {Signal<Setup>} A document, or another section of it, has come on show. */
	shown = new Signal();
	/** @type {Signal<About>} Marking a document as read has been saved. */
	read = new Signal();

	/** How many of the page's saves the contents show. */
	#saves = 0;
	#drawnWidth = 0;
	/** @type {Place | undefined} As it was when the text last had the width at which it was drawn. */
	#place;
	#resizing = new ResizeObserver(() => {
		if (this.#hasNewWidth) this.#draw();
	});

	constructor() {
		editor.changed.listen(() => {
			drawDraft(this.chosen);
			describeChosen(this.chosen);
			this.#notePlace();
		});
		editor.described.listen(describeValue);
		saver.saved.listen(({ entry }) => this.#onSaved(entry));
		saver.failed.listen(() => {
			this.update();
			this.refresh();
		});
		addEventListener("scroll", () => this.#notePlace());
		addEventListener("popstate", () => location.reload());
		addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
	}

	get address() {
		return `${session.projectAddress}documents/${this.setup.document}/`;
	}

	/** Whether the person has changed a stored span, and neither saved nor dropped the change. */
	get hasUnsavedEdit() {
		return Boolean(this.chosen?.version && editor.draft?.edited);
	}

	/**
	 * Nothing may take the person away from an edit, which would be lost. Says so, and gives whether it is so.
	 * @param {{selection?: boolean}} options With `selection`, words that are selected but not added count too.
	 */
	holdsBack({ selection = false } = {}) {
		const { chosen, hasUnsavedEdit } = this;
		const isSelecting = selection && chosen && !chosen.version && (!chosen.id || editor.draft?.edited);
		if (hasUnsavedEdit) tell("Press Enter to save your change, or Esc to drop it.");
		else if (isSelecting) tell("Press Enter to add the selected words, or Esc to drop them.");
		return Boolean(hasUnsavedEdit || isSelecting);
	}

	markOf(/** @type {number | string | null | undefined} */ id) {
		const wanted = `${recent.idOf(id ?? undefined)}`;
		return this.marks.find((mark) => `${mark.id}` === wanted);
	}

	/** The decisions on this document that its contents may not show. */
	unreflected() {
		return recent.since(this.setup.document, this.#saves);
	}

	/** Shows the document that came with the page. */
	start() {
		const { at, start, hit, focus } = this.setup;
		this.chosen = this.#place = undefined;
		editor.text = this.text;
		editor.open(null);
		selectOn(this.text);
		this.update();
		this.choose(hit ? { parts: [hit], label: "", status: "candidate" } : this.markOf(focus));
		if (at > start) returnTo(this.text, { at, y: innerHeight / 2.5 });
		this.#notePlace();
		this.#resizing.disconnect();
		this.#resizing.observe(this.text.element);
		focusText();
		this.shown.send(this.setup);
		this.text.element.dataset.ready = "";
	}

	/** Puts another document, or section, in the place of this one. Decisions on their way stay so. */
	show(/** @type {Fetched} */ { address, page, setup, saves }) {
		for (const region of findAll("[data-region]")) {
			region.replaceWith(find(`[data-region=${region.dataset.region}]`, page));
		}
		document.title = page.title;
		history.pushState(null, "", address);
		this.setup = setup;
		this.contents = setup.contents;
		this.text = textOf(setup.contents);
		this.#saves = saves;
		scrollTo(0, 0);
		this.start();
		if (this.unreflected().length) this.refresh();
	}

	async go(/** @type {string} */ address) {
		this.isLoading = true;
		const fetched = await fetchDocument(address);
		this.isLoading = false;
		if (fetched) this.show(fetched);
		else location.assign(address); // The browser's or the server's own page says what is wrong.
	}

	/** Goes to the section of a span. */
	visit(/** @type {number | string} */ span) {
		const { item } = this.setup;
		this.go(`${this.address}?span=${span}${item ? `&item=${item}` : ""}`);
	}

	/** Begins a draft of a span, or lets go of the chosen one. */
	choose(/** @type {Mark | undefined} */ mark) {
		this.chosen = mark;
		this.chosenAt = performance.now();
		editor.open(mark ? this.#draftOf(mark) : null, { editable: this.#mayEdit(mark) });
	}

	/** Chooses a span and brings it into view, even if it runs on into another section. */
	goTo(/** @type {Mark} */ mark) {
		const isCutOff = !this.text.passage.holds(mark.parts) && mark.id !== this.setup.focus;
		if (isCutOff && mark.id) return this.visit(mark.id);
		this.choose(mark);
		this.revealDraft();
	}

	revealDraft() {
		const [target] = [...findAll(".handle.active"), ...findAll(".draft")];
		target?.scrollIntoView({ block: "nearest" });
		this.#notePlace();
	}

	/** Draws the spans as they now stand. What the person is in the middle of stays as it is. */
	update() {
		this.marks = marksWith(this.contents.marks, this.unreflected());
		const { chosen } = this;
		const now = this.markOf(chosen?.id);
		const isBusy = editor.draft?.edited || document.querySelector("dialog[open]");
		this.#draw();
		if (chosen?.id === undefined || isBusy) return;
		const looksTheSame =
			now && sameParts(now.parts, chosen.parts) && now.label === chosen.label && now.status === chosen.status;
		if (!looksTheSame) return this.choose(now);
		const draft = this.#draftOf(now);
		draft.active = editor.draft?.active ?? draft.active;
		this.chosen = now;
		editor.open(draft, { editable: this.#mayEdit(now) });
	}

	/** Takes the server's word for the spans, once it has heard every decision. */
	async refresh() {
		if (saver.pending.length) return;
		const { setup } = this;
		const { saves } = recent;
		const { status, data } = await request(`${this.address}window/?at=${setup.start}`);
		if (setup !== this.setup || saves < this.#saves) return;
		if (status !== 200 || !data) {
			if (!status || status >= 500 || status === 200) setTimeout(() => this.refresh(), RETRY_MS);
			return;
		}
		this.#saves = saves;
		this.contents = data;
		this.text.passage = new Passage(data.passage);
		this.update();
	}

	get #hasNewWidth() {
		return this.text.element.clientWidth !== this.#drawnWidth;
	}

	#notePlace() {
		if (!this.#hasNewWidth) this.#place = placeIn(this.text);
	}

	#mayEdit(/** @type {Mark | undefined} */ mark) {
		return this.setup.editable && !mark?.locked;
	}

	#draftOf(/** @type {Mark} */ { id, parts, label, value = null }) {
		const reading = { value, problems: [] };
		const span = typeof id === "number" ? id : undefined;
		return new Draft(this.text.passage, { document: this.setup.document, span, parts, label, reading });
	}

	#draw() {
		const place = this.#hasNewWidth && this.#place;
		this.#drawnWidth = this.text.element.clientWidth;
		drawMarks(this.text, this.marks, this.contents.pages);
		drawDraft(this.chosen);
		describeDocument(this.contents, this.marks);
		if (place) returnTo(this.text, place);
	}

	#onSaved(/** @type {Entry} */ entry) {
		const { key, body, about } = entry;
		if (body.action === "add") {
			if (this.chosen?.id === key) this.chosen.id = about.span;
			this.update();
		}
		this.refresh();
		if (body.action === "read") this.read.send(about);
		if (body.of && !about.inBulk) this.#showUndone(entry);
	}

	/** What was undone in this section is on show already. */
	#showUndone(/** @type {Entry} */ { about }) {
		const isHere =
			about.document === this.setup.document && (!about.parts || this.text.passage.holds(about.parts));
		if (isHere || saver.pending.some(({ body }) => body.of)) return;
		const hasMovedOn =
			saver.pending.length > 0 || editor.draft?.edited || document.querySelector("dialog[open]");
		if (hasMovedOn) tell("What was undone is not on this page.", about);
		else if (about.span && about.document === this.setup.document) this.visit(about.span);
		else this.go(addressOf(about));
	}
}

export const view = new DocumentView();
