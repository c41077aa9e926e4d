// What each key and gesture does in a document.

import { ask, askForLabel, onlyLabel, openDialog, withReason } from "../editor/dialogs.js";
import { editor } from "../editor/editor.js";
import { bindKeys, focusText, updateBar } from "../editor/keys.js";
import { tell } from "../editor/notices.js";
import { around, find } from "../editor/page.js";
import { extentOf, sameParts } from "../editor/passage.js";
import { saver } from "../editor/saver.js";
import { onSameLine } from "../editor/text.js";
import { firstWordInView } from "./place.js";
import { recent } from "./recent.js";
import { view } from "./view.js";

/** @import { Draft } from "../editor/draft.js" */
/** @import { Spot } from "../editor/gestures.js" */
/** @import { Command, Commands, Press } from "../editor/keys.js" */
/** @import { Part } from "../editor/passage.js" */
/** @import { Entry } from "../editor/saver.js" */
/** @import { Mark } from "./marks.js" */

const TIME_TO_SEE_MS = 150;
const WORDS_TO_NEXT_LINE = 150; // At most.
const OTHER_LINE_WEIGHT = 100;

const state = {
	/** @type {Mark | undefined} A new span that the arrows carry from word to word, while it is the chosen one. */
	roving: undefined,
	/** @type {Mark["id"]} The span just rejected. Enter goes on from it, until it is chosen anew. */
	justRejected: undefined,
};

const isNew = () => Boolean(view.chosen && !view.chosen.version);

/** Whether Enter would decide the chosen span, rather than go on to the next. */
function awaitsAnswer() {
	const { chosen } = view;
	if (!chosen || !editor.editable) return false;
	return (
		view.hasUnsavedEdit ||
		(chosen.status !== "verified" && (isNew() || chosen.id !== recent.idOf(state.justRejected)))
	);
}

/**
 * Neither a held key nor a double press may decide a span unseen.
 * @param {Command} command
 * @returns {Command}
 */
function whenSeen(command) {
	return (press) => {
		const justShown = performance.now() - view.chosenAt < TIME_TO_SEE_MS;
		const isUnseen = justShown && awaitsAnswer() && !isNew() && !view.hasUnsavedEdit;
		if (!press.repeat && !isUnseen) command(press);
	};
}

/**
 * @param {Entry["body"]} body
 * @param {string} verb
 * @param {Part[]} [parts] Left out for the whole document.
 */
function send(body, verb, parts) {
	const span = parts && view.chosen?.version ? view.chosen.id : undefined;
	const about = {
		verb,
		document: view.setup.document,
		span: typeof span === "number" ? span : undefined,
		parts,
		item: parts ? undefined : (view.setup.item ?? undefined),
	};
	const words = parts ? view.text.passage.quote(parts) : view.setup.name;
	return saver.add({ url: `${view.address}decision/`, body: { ...body, span }, about }, words);
}

/**
 * The page shows the outcome at once, and takes the server's word for it after the save.
 * @param {Draft} draft
 * @param {Entry["body"]} body
 * @param {string} verb
 */
function decide(draft, body, verb) {
	const spent = Math.round(performance.now() - view.chosenAt);
	const sent = send({ ...body, version: view.chosen?.version, time_spent_ms: spent }, verb, draft.parts);
	const { span } = sent.body;
	state.justRejected = body.action === "reject" ? span : undefined;
	view.choose(undefined);
	view.update();
	const isAdded = (/** @type {Mark} */ mark) =>
		mark.label === body.label && sameParts(mark.parts, draft.parts);
	view.choose(span ? view.markOf(span) : view.marks.find(isAdded));
	view.revealDraft();
}

function add(/** @type {Draft} */ draft) {
	const addAs = (/** @type {string} */ label) =>
		decide(draft, { action: "add", parts: draft.parts, label, value: draft.value }, "add");
	const label = draft.label || onlyLabel();
	if (label) addAs(label);
	else askForLabel(addAs);
}

function acceptOrGoOn() {
	const { draft } = editor;
	if (!draft || !awaitsAnswer()) goToNextWaiting();
	else if (isNew()) add(draft);
	else verify(draft);
}

function verify(/** @type {Draft} */ draft) {
	const keepsValue = !draft.edited || (draft.value || editor.reading?.value) === view.chosen?.value;
	withReason((keepsValue && view.chosen?.failures) || [], (remark) =>
		decide(draft, { ...draft.verdict, ...remark }, draft.edited ? "change" : "accept"),
	);
}

function reject(/** @type {Draft} */ draft) {
	draft.reset();
	decide(draft, { action: "reject" }, "reject");
}

function goTo(/** @type {Mark} */ mark) {
	state.justRejected = undefined;
	view.goTo(mark);
}

function goToNextWaiting() {
	const { marks, contents } = view;
	const waits = (/** @type {Mark} */ mark) => mark.status === "needs_review" && !mark.locked;
	const later = marks.slice(marks.findIndex(({ id }) => id === view.chosen?.id) + 1);
	const next = later.find(waits) ?? (contents.waiting ? undefined : marks.find(waits));
	if (next) goTo(next);
	else if (contents.waiting) view.visit(contents.waiting);
	else tell("Nothing more here needs your review.");
}

/** Goes to the next span or the previous one: from the chosen span, or else from the top of the window. */
function step(/** @type {number} */ way) {
	if (view.holdsBack()) return;
	const { marks, contents } = view;
	const from = editor.draft?.edges[0] ?? firstWordInView(view.text)?.[0] ?? Infinity;
	const isAhead = (/** @type {Mark} */ { parts }) => parts[0][0] >= from;
	const now = marks.findIndex(({ id }) => id === view.chosen?.id);
	const firstAhead = () => (marks.some(isAhead) ? marks.findIndex(isAhead) : marks.length);
	const next = marks[now >= 0 ? now + way : firstAhead() - Number(way < 0)];
	const beyond = way > 0 ? contents.after : contents.before;
	if (next) goTo(next);
	else if (beyond) view.visit(beyond);
}

function select(/** @type {Part} */ part) {
	view.choose({ parts: [part], label: "", status: "candidate" });
}

function roveTo(/** @type {Part | undefined} */ word) {
	if (!word) return;
	select(word);
	state.roving = view.chosen;
	view.revealDraft();
}

function startNewSpan() {
	const { words } = view.text.passage;
	const after = editor.draft && extentOf(editor.draft.parts)[1];
	const word = after === null ? firstWordInView(view.text) : words.find(([start]) => start >= after);
	if (!view.holdsBack()) roveTo(word ?? words.at(-1));
}

/**
 * The arrows carry a new span from word to word, and with Shift they stretch it.
 * @param {Draft} draft
 * @returns {Commands}
 */
function rovingCommands(draft) {
	const { text } = view;
	const stretch = editor.commands();

	function wordsFromHere(/** @type {number} */ way) {
		const words = text.passage.words.filter(([start]) => way * (start - draft.edges[0]) > 0);
		return way > 0 ? words : words.reverse();
	}

	function wordOnNextLine(/** @type {number} */ way) {
		const [from] = text.boxes(...draft.parts[0]);
		const measured = wordsFromHere(way)
			.slice(0, WORDS_TO_NEXT_LINE)
			.map((word) => ({ word, ...text.boxes(...word)[0] }))
			.filter((box) => !onSameLine(box, from));
		const distance = (/** @type {{left: number, top: number}} */ { left, top }) =>
			Math.abs(top - from.top) * OTHER_LINE_WEIGHT + Math.abs(left - from.left);
		return measured.sort((a, b) => distance(a) - distance(b))[0]?.word;
	}

	/** @type {(nextWord: () => Part | undefined) => Command} */
	const rove = (nextWord) => (press) => {
		if (press.shift || press.button) stretch[press.name]?.({ ...press, shift: false });
		else roveTo(nextWord());
	};
	const right = text.isRightToLeft ? -1 : 1;
	return {
		ArrowRight: rove(() => wordsFromHere(right)[0]),
		ArrowLeft: rove(() => wordsFromHere(-right)[0]),
		ArrowDown: rove(() => wordOnNextLine(1)),
		ArrowUp: rove(() => wordOnNextLine(-1)),
	};
}

function addCandidate(/** @type {Mark | undefined} */ mark) {
	if (!mark || view.holdsBack()) return;
	goTo(mark);
	if (editor.draft && view.chosen === mark) add(editor.draft);
}

function undo(/** @type {Press} */ { repeat }) {
	const entry = repeat || view.holdsBack() ? undefined : saver.undo(`${view.address}decision/`);
	if (!entry) return;
	view.choose(undefined);
	view.update();
	const mark = view.markOf(entry.about.span ?? recent.withKey(entry.body.of)?.entry.body.span);
	if (mark && view.text.passage.holds(mark.parts)) goTo(mark);
}

/** @returns {Commands} */
function commandsOnChosen() {
	const { draft } = editor;
	const { chosen } = view;
	if (!draft || !chosen) return {};
	const note =
		(/** @type {string} */ action, /** @type {string} */ verb) => (/** @type {string} */ comment) =>
			send({ action, comment }, verb, chosen.parts);
	const remarks = {
		n: isNew() ? undefined : () => ask("#comment", { onAnswer: note("comment", "comment on") }),
		a: chosen.reopenable ? () => ask("#reopen", { onAnswer: note("refer", "reopen") }) : undefined,
	};
	if (!editor.editable) return remarks;
	const options = (chosen.options ?? []).map((option, alternative) => [
		alternative + 1,
		whenSeen(() => {
			draft.take(option);
			decide(draft, { action: "choose", alternative, label: draft.label, value: draft.value }, "change");
		}),
	]);
	return {
		...remarks,
		...editor.commands(),
		...(chosen === state.roving ? rovingCommands(draft) : {}),
		...Object.fromEntries(options),
		r: isNew() || chosen.status === "rejected" ? undefined : whenSeen(() => reject(draft)),
	};
}

/** @returns {Commands} */
function commands() {
	if (view.isLoading) return {};
	const looking = {
		"?": () => openDialog("#keys"),
		"/": () => /** @type {HTMLInputElement} */ (find("#find")).select(),
		g: () => openDialog("#guideline"),
		j: () => step(1),
		k: () => step(-1),
		Escape: () => view.choose(view.hasUnsavedEdit ? view.markOf(view.chosen?.id) : undefined),
	};
	if (!view.setup.editable) return looking;
	const candidates = view.marks
		.filter(({ key }) => key)
		.map((mark) => [mark.key, whenSeen(() => addCandidate(mark))]);
	return {
		...looking,
		...Object.fromEntries(candidates),
		Enter: whenSeen(acceptOrGoOn),
		i: startNewSpan,
		u: saver.undoable.length ? undo : undefined,
		f: () => view.holdsBack({ selection: true }) || openDialog("#finish"),
		...commandsOnChosen(),
	};
}

/**
 * A tap chooses the span under it. Where spans overlap, each tap takes the next.
 * @param {Spot | undefined} spot
 * @param {PointerEvent} event
 */
function onTap(spot, event) {
	tell("");
	if (view.holdsBack()) return;
	const tag = around(event, "[data-id]");
	const covers = (/** @type {Part} */ [start, end]) => spot && start <= spot.on && spot.on < end;
	const under = view.marks.filter(({ parts }) => parts.some(covers)).reverse();
	const now = under.findIndex(({ id }) => id === view.chosen?.id);
	const mark = tag ? view.markOf(tag.dataset.id) : under[(now + 1) % under.length];
	if (mark) goTo(mark);
	else view.choose(undefined);
}

function addSelection() {
	if (editor.draft && isNew()) add(editor.draft);
}

function onDoubleTap(/** @type {Spot} */ { on }) {
	const word = view.text.passage.wordAt(on);
	if (!word || view.chosen) return;
	select(word);
	addSelection();
}

function showWhatEnterDoes() {
	if (isNew()) updateBar("Add");
	else if (view.hasUnsavedEdit) updateBar("Save");
	else updateBar(awaitsAnswer() ? "Accept" : "Next");
}

bindKeys(commands);
editor.gestures = view.setup.editable
	? {
			tap: onTap,
			doubleTap: onDoubleTap,
			select: (part) => view.holdsBack() || select(part),
			selected: addSelection,
		}
	: { tap: onTap };
editor.changed.listen((draft) => {
	showWhatEnterDoes();
	if (draft?.moved && !view.text.element.matches(".dragging")) view.revealDraft();
});
saver.changed.listen(showWhatEnterDoes);

addEventListener("keydown", (event) => {
	if (event.key === "Escape" && around(event, "#find")) focusText();
});
addEventListener("click", (event) => {
	if (around(event, "#show-replies")) openDialog("#replies");
	if (around(event, "#finish .primary")) send({ action: "read" }, "mark as read");
	const candidate = around(event, "[data-take]");
	if (!candidate) return;
	if (event.detail) focusText();
	addCandidate(view.markOf(candidate.dataset.take));
});
addEventListener("beforeunload", (event) => {
	if (view.hasUnsavedEdit) event.preventDefault();
});
