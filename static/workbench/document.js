// The page of one document: what each key does, and what is saved.

import { Draft } from "./draft.js";
import { STEPS, anywhere, edits, follow, onKey, reread, wayOf } from "./editing.js";
import { $, all, ask, offerEverywhere, only, pickLabel, setup } from "./page.js";
import { createSaver, post } from "./saver.js";
import { backwards, boxes, drawDraft, drawMarks, offsetAt } from "./sheet.js";

const [here, paper] = [location.pathname, $("#paper")];
let { contents } = setup;
let chosen, latest;
let chosenAt = 0;
const draft = new Draft({ passage: contents.passage, parts: [], shown: [] });
const saver = setup.editable && createSaver(onSaved, onRefused);

const find = (id) => contents.marks.find((mark) => `${mark.id}` === `${id}`);
const fresh = () => chosen && !chosen.version;
const edited = () => chosen?.version && draft.edited;
const editable = () => saver && chosen && !chosen.locked;
const unsettled = () => editable() && (edited() || chosen.status !== "verified");
const visit = (id) => id && location.assign(`?span=${id}${setup.item ? `&item=${setup.item}` : ""}`);
const focus = () => paper.focus({ preventScroll: true });
const notify = (words) => $("#told p").replaceChildren(words);
const busy = () => edited() && !notify("Press Enter to save your change, or Esc to drop it.");

function onSaved(entry, { span, everywhere }) {
	if (entry.url.startsWith(here)) {
		if (entry.body.action === "read" && setup.item) return location.assign(`/projects/${setup.slug}/review/`);
		if (entry.body.of && !edited()) choose(find(span));
		Object.assign(find(entry.key) ?? {}, { id: span, locked: "" });
		offerEverywhere(everywhere);
	}
	refresh();
}

function onRefused(entry, why) {
	notify(`Not saved. ${why}`);
	refresh();
}

async function refresh() {
	if (saver.pending.length) return;
	const mine = (latest = {});
	const { status, data } = await post(`${here}window/?at=${setup.start}`);
	if (status !== 200 || mine !== latest) return;
	const kept = edited() || (chosen && !chosen.id);
	draft.load((contents = data).passage);
	draw();
	if (kept) return show();
	const { active } = draft;
	choose(find(chosen?.id), true);
	if (active < draft.active) draft.active = active;
	show();
}

function draw() {
	contents.marks.sort((a, b) => a.parts[0][0] - b.parts[0][0] || b.parts.at(-1)[1] - a.parts.at(-1)[1]);
	drawMarks(draft, contents);
	$("#complete").hidden = !contents.complete;
	for (const node of all("[data-count]")) node.textContent = contents.counts[node.dataset.count] ?? 0;
	for (const node of all("[data-take]")) node.disabled = !find(node.dataset.take);
}

function choose(mark, still) {
	if (mark && !draft.holds(mark) && !still && mark.id !== setup.focus) return visit(mark.id);
	if (mark?.id !== chosen?.id) chosenAt = performance.now();
	chosen = mark;
	if (mark) Object.assign(draft, { card: { ...mark, active: mark.parts.length * 2 - 1 } }).reset();
	show(!still);
}

const begin = (part, roving) => choose({ parts: [part], label: "", status: "candidate", roving }, !roving);

function show(scroll) {
	drawDraft(chosen, editable());
	if (scroll) ($(".handle.active") ?? $(".draft"))?.scrollIntoView({ block: "nearest" });
	$("#chosen").hidden = !chosen;
	if (saver) {
		$(".bar b").textContent = fresh() ? "Add" : edited() ? "Save" : unsettled() ? "Accept" : "Next";
		$("[data-key=r]").disabled = !editable() || fresh();
		$("[data-key=u]").disabled = !saver.done.length;
	}
	reread(chosen && draft, describe);
	if (!chosen) return;
	only("#status", edited() ? "edited" : chosen.status);
	$("#label").textContent = draft.label;
	$("#quote").textContent = draft.quote();
	$("#details").innerHTML = chosen.details ?? "";
	describe(draft.moved ? {} : chosen);
}

function describe({ value, problems }) {
	$(".value").textContent = draft.value ?? value;
	$("#problems").textContent = problems?.join(" ");
}

function send(body) {
	latest = null;
	offerEverywhere();
	return saver.add(`${here}decision/`, body);
}

// The page shows the outcome at once, and takes the server's word for it after the save.
function decide(body, status = "verified") {
	const { parts, label, value } = draft;
	const { key } = send({ ...body, span: fresh() ? 0 : chosen.id, version: chosen.version, time_spent_ms: Math.round(performance.now() - chosenAt) });
	const mark = find(chosen.id) ?? contents.marks[contents.marks.push(chosen) - 1];
	Object.assign(mark, fresh() && { id: key, key: 0, locked: "Saving…" }, (value || draft.moved) && { value });
	Object.assign(mark, { parts, label, status, version: (chosen.version ?? 0) + 1, options: [], details: "", roving: false });
	draw();
	choose(mark);
}

function accept() {
	const { parts, label, value } = draft;
	const add = (label) => decide({ action: "add", parts, label: (draft.label = label), value });
	if (editable() && fresh()) label ? add(label) : pickLabel(add);
	else if (unsettled()) decide(draft.verdict);
	else {
		const { marks } = contents;
		const waits = (mark) => mark.status === "needs_review" && !mark.locked;
		const next = marks.slice(marks.indexOf(chosen) + 1).find(waits) ?? (!contents.waiting && marks.find(waits));
		next ? choose(next) : contents.waiting ? visit(contents.waiting) : notify("Nothing more here needs your review.");
	}
}

function take(mark) {
	if (mark && !busy()) choose(mark), accept();
}

const inView = ([start]) => boxes(start, start + 1)[0]?.top > -paper.getBoundingClientRect().y;

function step(way) {
	if (busy()) return;
	const { marks } = contents;
	const ahead = marks.findIndex(({ parts }) => (chosen ? parts[0][0] >= draft.edges[0] : inView(parts[0])));
	const now = marks.indexOf(find(chosen?.id));
	const next = marks[now < 0 ? (ahead < 0 ? marks.length : ahead) - (way < 0) : now + way];
	next ? choose(next) : visit(way > 0 ? contents.after : contents.before);
}

function rove(name) {
	const way = wayOf(name, $("#text").matches(":dir(rtl)"));
	const words = draft.words.filter(([start]) => way * (start - draft.edges[0]) > 0);
	if (way < 0) words.reverse();
	const [from] = boxes(...draft.parts[0]);
	let word = words[0];
	if (/Up|Down/.test(name)) {
		const near = words.slice(0, 150).map((word) => [word, boxes(...word)[0]]).filter(([, box]) => Math.abs(box.top - from.top) > 6);
		const far = ([, box]) => Math.abs(box.top - from.top) * 99 + Math.abs(box.left - from.left);
		word = near.sort((a, b) => far(a) - far(b))[0]?.[0];
	}
	if (word) begin(word, true);
}

const anyone = {
	...anywhere,
	j: () => step(1),
	k: () => step(-1),
	g: () => $("#guideline").showModal(),
	"/": () => $("#find").select(),
	Escape: () => choose(edited() ? chosen : undefined),
};
const deciders = {
	Enter: accept,
	i() {
		const word = draft.words.find(chosen ? ([start]) => start >= draft.edges.at(-1) : inView) ?? draft.words.at(-1);
		if (word && !busy()) begin(word, true);
	},
	u: () => saver.done.length && send({ action: "undo", of: saver.done.pop()[0] }),
	f: () => busy() || $("#finish").showModal(),
};
const onSpan = {
	...edits,
	r: () => fresh() || chosen.status === "rejected" || (draft.reset(), decide({ action: "reject" }, "rejected")),
	n: () => fresh() || ask("#comment", "", (comment) => void send({ action: "comment", span: chosen.id, comment })),
};

// Gives whether the key meant anything.
function press(name, { shiftKey, repeat }) {
	const command = anyone[name] ?? (saver && deciders[name]);
	const option = chosen?.options?.[name - 1];
	const unseen = chosen?.version && !edited() && performance.now() - chosenAt < 150;
	if ((repeat || (unseen && unsettled())) && /^(Enter|[ru\d])$/.test(name)) return true;
	notify("");
	if (command) return command(), true;
	if (option) {
		draft.place(option.parts);
		if (draft.label === chosen.label) draft.label = option.label;
		decide({ action: "choose", alternative: name - 1, label: draft.label });
	} else if (saver && name > 0) take(contents.marks.find(({ key }) => key === +name));
	else if (!editable()) return false;
	else if (chosen.roving && !shiftKey && name.startsWith("Arrow")) rove(name);
	else if (onSpan[name]) onSpan[name](draft, show);
	else if (STEPS[name]) {
		const other = shiftKey && !(chosen.roving && name.startsWith("Arrow"));
		draft.move(draft.active ^ other, STEPS[name], wayOf(name, backwards(draft.parts[0])));
	} else return false;
	return show(true), true;
}

addEventListener("keydown", (event) => {
	const { key, target } = event;
	if (key === "Escape" && target.id === "find") focus();
	if (event.ctrlKey || event.altKey || $("dialog[open]") || target.closest("dialog, input, select")) return;
	onKey(event, press);
});
addEventListener("click", ({ target, detail }) => {
	const { key, take: id } = target.closest("[data-key], [data-take]")?.dataset ?? {};
	if (target.id === "show-replies") $("#replies").showModal();
	if (target.matches("#finish .primary")) send({ action: "read" }), show();
	if (detail && (key || id)) focus();
	key ? press(key, { repeat: detail > 1 }) : take(find(id));
});

paper.onpointerdown = (down) => {
	const { id, index } = down.target.dataset;
	if (down.button) return;
	const anchor = offsetAt(down);
	const before = editable() && (down.ctrlKey || down.metaKey) && draft.parts;
	let selected;
	if (saver) down.preventDefault(), focus(), paper.setPointerCapture(down.pointerId);
	notify("");

	function moved(event) {
		const at = saver && !id ? offsetAt(event) : undefined;
		if (at === undefined || (!index && !before && busy())) return;
		const part = draft.between(anchor, at, event.altKey);
		if (index) draft.snap(+index, at, event.altKey);
		else if (part) before ? draft.addPart(part, before) : begin((selected = part));
		show();
	}

	follow(down, paper, moved, (_, dragged) => {
		if (selected) accept();
		if (dragged || index || busy()) return;
		const under = contents.marks.filter(({ parts }) => parts.some(([a, b]) => a <= anchor && anchor <= b)).reverse();
		choose(id ? find(id) : under[(under.indexOf(chosen) + 1) % under.length]);
	});
};
paper.ondblclick = (event) => {
	const word = saver && !chosen && draft.wordAt(offsetAt(event));
	if (word) begin(word), accept();
};

addEventListener("resize", () => (draw(), show()));
addEventListener("beforeunload", (event) => edited() && event.preventDefault());
draw();
setup.hit ? begin(setup.hit) : choose(find(setup.focus), true);
const [target] = setup.at > setup.start ? boxes(setup.at, setup.at + 1) : [];
if (target) scrollTo(0, paper.getBoundingClientRect().y + scrollY + target.top - innerHeight / 2.5);
focus();
paper.dataset.ready = "";
