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
import { drawDraft, drawMarks } from "./sheet.js";

/** @import { About, Entry } from "../editor/saver.js" */
/** @import { Contents, Fetched, Setup } from "./fetching.js" */
/** @import { Mark, Recent } from "./marks.js" */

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

	/** @type {Recent[]} */
	#recent = saver.pending.map((entry) => ({ entry }));
	/** When the contents were asked for. They show every decision that was saved before then. */
	#askedAt = 0;
	#drawnWidth = 0;
	#resizing = new ResizeObserver(() => {
		if (this.text.element.clientWidth !== this.#drawnWidth) this.#draw();
	});

	constructor() {
		editor.changed.listen(() => {
			drawDraft(this.chosen);
			describeChosen(this.chosen);
		});
		editor.described.listen(describeValue);
		saver.added.listen((entry) => this.#recent.push({ entry }));
		saver.saved.listen(({ entry, reply }) => this.#onSaved(entry, reply));
		saver.failed.listen((entry) => {
			this.#recent = this.#recent.filter((recent) => recent.entry !== entry);
			this.update();
			this.refresh();
		});
		addEventListener("popstate", () => location.reload());
	}

	get address() {
		return `${session.projectAddress}documents/${this.setup.document}/`;
	}

	/** Whether the person has changed a stored span, and neither saved nor dropped the change. */
	get hasUnsavedEdit() {
		return Boolean(this.chosen?.version && editor.draft?.edited);
	}

	markOf(/** @type {number | string | null | undefined} */ id) {
		return this.marks.find((mark) => `${mark.id}` === `${id}`);
	}

	/** Shows the document that came with the page. */
	start() {
		const { at, start, hit, focus } = this.setup;
		this.chosen = undefined;
		editor.text = this.text;
		editor.open(null);
		selectOn(this.text);
		this.update();
		this.choose(hit ? { parts: [hit], label: "", status: "candidate" } : this.markOf(focus));
		const [target] = at > start ? this.text.boxes(at, at + 1) : [];
		const paperTop = this.text.frame.getBoundingClientRect().y + scrollY;
		if (target) scrollTo(0, paperTop + target.top - innerHeight / 2.5);
		this.#resizing.disconnect();
		this.#resizing.observe(this.text.element);
		focusText();
		this.shown.send(this.setup);
		this.text.element.dataset.ready = "";
	}

	/** Puts another document, or section, in the place of this one. Decisions on their way stay so. */
	show(/** @type {Fetched} */ { address, page, setup, askedAt }) {
		for (const region of findAll("[data-region]")) {
			region.replaceWith(find(`[data-region=${region.dataset.region}]`, page));
		}
		document.title = page.title;
		history.pushState(null, "", address);
		this.setup = setup;
		this.contents = setup.contents;
		this.text = textOf(setup.contents);
		this.#askedAt = askedAt;
		scrollTo(0, 0);
		this.start();
		if (this.#unreflected().length) this.refresh();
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
	}

	/** Draws the spans as they now stand. What the person is in the middle of stays as it is. */
	update() {
		this.marks = marksWith(this.contents.marks, this.#unreflected());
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
		const askedAt = performance.now();
		const { status, data } = await request(`${this.address}window/?at=${setup.start}`);
		if (setup !== this.setup || askedAt < this.#askedAt) return;
		if (status !== 200 || !data) {
			if (!status || status >= 500 || status === 200) setTimeout(() => this.refresh(), RETRY_MS);
			return;
		}
		this.#askedAt = askedAt;
		this.contents = data;
		this.text.passage = new Passage(data.passage);
		this.update();
	}

	#unreflected() {
		return this.#recent.filter(
			({ entry, savedAt = Infinity }) =>
				entry.about.document === this.setup.document && savedAt >= this.#askedAt,
		);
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
		this.#drawnWidth = this.text.element.clientWidth;
		drawMarks(this.text, this.marks, this.contents.pages);
		drawDraft(this.chosen);
		describeDocument(this.contents, this.marks);
	}

	/**
	 * @param {Entry} entry
	 * @param {{version?: number}} reply
	 */
	#onSaved(entry, { version }) {
		const { key, body, about } = entry;
		const recent = this.#recent.find((one) => one.entry === entry);
		if (recent) Object.assign(recent, { savedAt: performance.now(), version });
		if (body.action === "add") {
			if (this.chosen?.id === key) this.chosen.id = about.span;
			this.update();
		}
		this.refresh();
		if (body.action === "read") this.read.send(about);
		if (body.of) this.#showUndone(entry);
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
