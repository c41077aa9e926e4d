// The keys and gestures that edit a draft, on the review page and in a document alike.

import { $, ask, pickLabel, setup } from "./page.js";
import { post, stored } from "./saver.js";

export const STEPS = { ArrowLeft: "word", ArrowRight: "word", ",": "character", ".": "character", "[": "phrase", "]": "phrase" };
const SHIFTED = { "<": ",", ">": ".", "{": "[", "}": "]" };
const shortcuts = $("#shortcuts");
shortcuts.checked = !stored(() => localStorage.noShortcuts);
shortcuts.onchange = () => stored(() => (localStorage.noShortcuts = shortcuts.checked ? "" : 1));

export function onKey(event, press) {
	const { key, code, target } = event;
	if (event.metaKey || (key === "Enter" && target.matches("a, button"))) return;
	if (!key[1] && (event.ctrlKey || event.altKey || !shortcuts.checked)) return;
	const name = SHIFTED[key] ?? (/..|[?/]/.test(key) ? key : (code.match(/^Digit(\d)/)?.[1] ?? key.toLowerCase()));
	if (press(name, event)) event.preventDefault();
}

// An arrow points along the page, so in right-to-left text it goes the other way.
export const wayOf = (name, rtl) => (/Right|Down|[.\]]/.test(name) === (rtl && /Left|Right/.test(name)) ? -1 : 1);

const read = ({ card, parts, label }, value) =>
	post(`/projects/${setup.slug}/review/read/`, { document: card.document ?? setup.document, parts, label, value });

let reading;

// Only the latest edges are described.
export function reread(draft, describe) {
	clearTimeout(reading);
	const mine = (reading = draft?.moved && setTimeout(() => read(draft).then(({ status, data }) => mine === reading && status === 200 && describe(data)), 40));
}

export const edits = {
	ArrowUp: (draft) => (draft.active = (draft.active || draft.edges.length) - 1),
	ArrowDown: (draft) => (draft.active = (draft.active + 1) % draft.edges.length),
	p: (draft) => draft.addNextPart(),
	d: (draft) => draft.dropPart(),
	l: (draft, changed) => pickLabel((label) => changed(Object.assign(draft, { label, value: undefined }))),
	v: (draft, changed) =>
		ask("#value", $(".value").textContent, async (value) => {
			const { status, data } = await read(draft, value);
			if (status === 422) return data.detail;
			draft.value = (value && data?.value) || value;
			changed();
		}),
};

export const anywhere = {
	"?": () => $("#keys").showModal(),
	w: () => $("#everywhere").hidden || $("#everywhere").click(),
};

// A place on the screen becomes an offset only by way of a segment's own start. Each is [element, start, end].
export function offsetIn(segments, { x, y }) {
	const caret = document.caretPositionFromPoint?.(x, y) ?? document.caretRangeFromPoint?.(x, y);
	const text = caret?.offsetNode ?? caret?.startContainer;
	const found = segments.find(([node]) => node.firstChild === text);
	return found && found[1] + [...text.data.slice(0, caret.offset ?? caret.startOffset)].length;
}

export function pointIn(segments, draft, at, end) {
	const [node, start] = segments.find((s) => (end ? at <= s[2] : at < s[2]));
	return [node.firstChild, draft.slice(start, at).length];
}

export function follow(down, box, moved, lifted) {
	let dragged;
	box.classList.add("dragging");
	box.onpointermove = (event) => {
		dragged ||= Math.hypot(event.x - down.x, event.y - down.y) > 4;
		if (dragged) moved(event);
	};
	box.onpointerup = box.onpointercancel = (event) => {
		box.onpointermove = box.onpointerup = box.onpointercancel = null;
		box.classList.remove("dragging");
		if (event.type === "pointerup") lifted(event, dragged);
	};
}
