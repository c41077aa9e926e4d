// What each key does, and what is on show.

import { Draft } from "./draft.js";
import { STEPS, anywhere, edits, onKey, reread, wayOf } from "./editing.js";
import { $, ask, element, offerEverywhere, only } from "./page.js";
import { createDeck } from "./deck.js";
import { drag, paint, reveal } from "./passage.js";

const DOUBLE_PRESS_MS = 150;
const stage = $("#stage");
const button = (key) => $(`.bar [data-key="${key}"]`);
const deck = createDeck({
	show,
	lost(card, why) {
		swappedAt = performance.now();
		if (!deck.done.some(([, id]) => id === card.id)) notify(`You no longer hold ${named(card)}. ${why}`);
	},
	refused: (card, action, why) => notify(`Not saved: ${action} ${named(card)}. ${why}`),
	saved(entry, { everywhere }) {
		if (entry === last) offerEverywhere(everywhere);
		if (draft) paint(draft, deck.neighbours(draft));
	},
});
let swappedAt = -Infinity;
let card, draft, shownAt, keystrokes, pressed, previous, last, idle;

const named = (card) => (card ? `“${card.quote}”` : "an item");

function notify(message) {
	$("#notices div").append(element("p", "", message));
}

function show(empty) {
	$("#left").textContent = Math.max(deck.left, 0).toLocaleString("en");
	button("u").disabled = !deck.done.length;
	const next = deck.cards[0];
	if (!next && ($(".item") || (empty && empty !== idle))) stage.innerHTML = (idle = empty) || $("#waiting").innerHTML;
	button("Enter").disabled = button("s").disabled = !next;
	button("r").disabled = !next?.span;
	if (next === card) return;
	card = next;
	draft = card?.span && new Draft(card);
	reread();
	shownAt = Infinity;
	keystrokes = 0;
	delete stage.dataset.ready;
	$("dialog[open]")?.close();
	stage.dataset.mode = card && !draft ? "opening" : "";
	if (!card) return;
	card.node.classList.remove("wide");
	stage.replaceChildren(card.node);
	if (draft) render(true);
	focus();
	// A key counts only if it was pressed after the frame that showed the item.
	requestAnimationFrame(() =>
		setTimeout(() => {
			if (card !== next) return;
			shownAt = performance.now();
			stage.dataset.ready = card.id;
		}),
	);
}

const focus = () => $("dialog[open]") || $(".passage")?.focus({ preventScroll: true });
const changed = () => draft && render();

function render(centre) {
	paint(draft, deck.neighbours(draft));
	reveal(centre);
	$(".label").textContent = draft.label;
	const { hints, cut, other, moved, edited } = draft;
	stage.dataset.mode = hints ? "hinting" : cut ? "splitting" : other ? "merging" : edited ? "editing" : "";
	stage.dataset.active = draft.active % 2 ? "end" : "start";
	$("#spoken").textContent = `${draft.label}: ${draft.pieces.map(draft.quote).join(", and ")}`;
	describe(moved ? null : card.reading);
	reread(draft, describe);
}

// The old value stays, struck through, until the new edges are read.
function describe(found) {
	const value = $(".value");
	value.classList.toggle("stale", !found && draft.value === undefined);
	value.textContent = draft.value ?? (found ? found.value : value.textContent);
	$(".checks").textContent = draft.value ? "" : found?.problems.join(" ");
	if (found) value.hidden = !found.typed && !value.textContent;
}

// Neither fast typing, a double press, nor a key meant for an item just lost may decide one unseen.
function seen() {
	const twice = pressed.name === previous?.name && pressed.at - previous.at < DOUBLE_PRESS_MS && keystrokes < 2;
	if (!pressed.repeat && pressed.at > Math.max(shownAt, swappedAt + 800) && !twice) return true;
	keystrokes--;
}

function tell(action, quoted) {
	$("#last").replaceChildren($("#last").dataset[action], element("bdi", "", quoted));
	offerEverywhere();
}

function decide(body, parts = draft?.parts) {
	previous = pressed;
	tell(body.action, draft?.quote(parts) ?? card.quote);
	last = deck.decide({ ...body, keystrokes, time_spent_ms: Math.min(Math.round(performance.now() - shownAt), 2e9) });
}

function open() {
	card.opened = true;
	$(".source").click();
}

function accept() {
	if (!seen()) return;
	if (!draft) return open();
	const { parts, label, value, other } = draft;
	if (draft.cut) decide({ action: "split", pieces: draft.pieces, label });
	else if (other) decide({ action: "merge", parts, label, value, others: { [other.id]: other.version } });
	else decide(draft.verdict);
}

function choose(option, onlyTry) {
	const label = draft.label === card.label ? option.label : draft.label;
	if (onlyTry) {
		draft.place(option.parts);
		draft.label = label;
	} else if (seen()) decide(label === option.label ? option.request : { action: "adjust", parts: option.parts, label }, option.parts);
}

async function widen() {
	const mine = draft;
	const start = Math.max(mine.offset - 2000, 0);
	const { status, data } = await deck.call("context", { document: card.document, start, end: mine.limit + 2000 });
	if (status !== 200 || mine !== draft) return;
	draft.load(data);
	draft.showAll();
	render(true);
}

const always = {
	...anywhere,
	dismiss: () => $("#notices div").replaceChildren(),
	z: () => deck.call("bring-back", {}).then(deck.refill),
	u() {
		if (pressed.repeat || !deck.done.length) return;
		last = previous = null;
		tell("undo", "");
		deck.undo();
	},
};
const onItem = {
	Enter: accept,
	s: () => seen() && decide({ action: "skip" }),
	o: open,
};
const onSpan = {
	...edits,
	r: () => seen() && decide({ action: "reject" }, card.parts),
	Escape: () => (draft.hints ? (draft.hints = undefined) : draft.reset()),
	b: () => draft.hint(draft.active & ~1),
	e: () => draft.hint(draft.active | 1),
	x: () => (draft.cut ? (draft.cut = undefined) : draft.split()),
	m: () => draft.merge(deck.neighbours(draft)),
	h: () => $(".history").showModal(),
	c() {
		if (card.node.matches(".wide")) widen();
		card.node.classList.add("wide");
		draft.showAll();
	},
	g() {
		only(".guidelines", `about-${draft.label}`);
		$("#guideline").showModal();
	},
	n: () =>
		ask("#comment", "", (comment) => {
			deck.decide({ action: "comment", comment });
			$(".comments").append(element("p", "", comment));
		}),
	a: () =>
		ask("#refer", "", (comment) => {
			pressed = { name: "Enter", at: performance.now() };
			decide({ action: "refer", comment });
		}),
};

// Gives whether the key meant anything.
function press(name, { timeStamp, repeat, detail, shiftKey, altKey, ctrlKey }, edge) {
	pressed = { name, at: timeStamp, repeat: repeat || detail === 2 };
	const mine = draft;
	const hinted = /^[a-z]$/.test(name) && !detail && draft?.hints;
	const command = always[name] ?? (card && onItem[name]) ?? (draft && onSpan[name]);
	const option = draft && card.options[name - 1];
	if (!(hinted || command || option || (draft && STEPS[name]))) return false;
	keystrokes++;
	if (hinted) {
		const at = hinted[name.charCodeAt(0) - 97];
		draft.set(draft.active, at);
		if (at !== undefined && !shiftKey) accept();
	} else if (command) command(draft, changed);
	else if (option) choose(option, shiftKey);
	else {
		const way = wayOf(name, $(".text").matches(":dir(rtl)"));
		if (edge) draft.active = (draft.active & ~1) + (edge === "end");
		if (draft.cut) draft.split(way);
		else draft.move(draft.active ^ shiftKey, altKey || ctrlKey ? "character" : STEPS[name], way);
	}
	if (draft && mine === draft) render(name === "c");
	return true;
}

addEventListener("keydown", (event) => {
	const { key, target } = event;
	const dialog = $("dialog[open]");
	if (dialog || target.closest("dialog")) {
		if (key.length === 1 || key === "Enter") keystrokes++;
		if (key === { keys: "?", guideline: "g", "": "h" }[dialog?.id]) dialog.close();
		return;
	}
	onKey(event, press);
});
addEventListener("click", (event) => {
	const control = event.target.closest("[data-key]");
	if (!control) return;
	// After a click, Enter should accept rather than press the button again.
	if (event.detail) focus();
	press(control.dataset.key, event, control.parentNode.dataset.edge);
});
stage.onpointerdown = (event) => {
	if (draft) drag(event, draft, () => (changed(), focus()));
};
addEventListener("resize", changed);
show();
