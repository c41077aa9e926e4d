// Draws a draft in its text, and lets a mouse or a finger move its edges.

import { nearest } from "./draft.js";
import { follow, offsetIn, pointIn } from "./editing.js";
import { $, all, element } from "./page.js";

let segments = [];

export function paint(draft, neighbours) {
	const { card, edges, hints = [] } = draft;
	const text = $(".text");
	const marked = draft.pieces.flat();
	const others = neighbours.flatMap((span) => span.parts.map((part) => [...part, span.label]));
	if (edges[0] < draft.from || edges.at(-1) > draft.to) draft.showAll();
	const cuts = [draft.from, draft.to, ...card.sentence, ...marked.flat(), ...others.flat(), ...card.parts.flat()];
	const sorted = [...new Set(cuts)].filter((at) => at >= draft.from && at <= draft.to).sort((a, b) => a - b);
	segments = [];
	text.replaceChildren(
		...sorted.slice(1).map((end, i) => {
			const start = sorted[i];
			const covers = ([a, b]) => a <= start && end <= b;
			const other = others.find(covers);
			const kind = card.parts.some(covers) ? "was" : covers(card.sentence) ? "" : "far";
			const node = element(marked.some(covers) ? "mark" : "span", kind, draft.slice(start, end));
			if (other) node.title = other[2];
			segments.push([node, start, end]);
			return node;
		}),
	);
	text.classList.toggle("cut-before", draft.from > 0);
	text.classList.toggle("cut-after", draft.to < draft.length);
	const pins = marked.flat().map((at, i) => {
		const active = draft.cut?.includes(at) ?? i === draft.active;
		return [at, i % 2, `handle${active ? " active" : ""}`, ""];
	});
	hints.forEach((at, i) => pins.push([at, draft.active % 2, "hint", String.fromCharCode(97 + i)]));
	const overlay = $(".overlay");
	const origin = overlay.getBoundingClientRect();
	let last = {};
	overlay.replaceChildren(
		...pins.map(([at, end, kind, letter], index) => {
			let [x, { top }] = locate(draft, at, end);
			if (letter && top === last.top && Math.abs(x - last.x) < 14) x = last.x + 14; // Letters must not overlap.
			last = letter && { x, top };
			const box = { left: x - origin.left, top: top - origin.top };
			return element("span", `${kind} ${end ? "end" : "start"}`, letter, box, { at, index });
		}),
	);
}

// Scrolls the passage, never the page, until the active edge is in view.
export function reveal(centre) {
	const box = $(".passage");
	const handles = all(".handle").map((pin) => pin.offsetTop);
	if (centre) box.scrollTop = (handles[0] + handles.at(-1) + 30 - box.clientHeight) / 2;
	const top = $(".handle.active").offsetTop;
	box.scrollTop = Math.min(Math.max(box.scrollTop, top + 70 - box.clientHeight), top - 40);
}

// An edge is drawn against the character inside it, on whichever side the writing direction puts it.
function locate(draft, at, end) {
	const [node, index] = pointIn(segments, draft, at, end);
	const range = new Range();
	range.setStart(node, index);
	range.collapse(true);
	const caret = range.getBoundingClientRect();
	if (end) range.setStart(node, index - draft.slice(at - 1, at).length);
	else range.setEnd(node, index + draft.slice(at, at + 1).length);
	const box = [...range.getClientRects()].at(end ? 0 : -1) ?? caret;
	return [Math.abs(caret.top - box.top) < 4 ? caret.left : end ? box.right : box.left, box];
}

export function drag(down, draft, changed) {
	const box = $(".passage");
	const pin = down.target.closest(".handle, .hint")?.dataset;
	if (down.button || (!pin && !down.target.closest(".text"))) return;
	down.preventDefault();
	box.setPointerCapture(down.pointerId);
	const { parts, hints } = draft;
	const anchor = offsetIn(segments, down);
	const adding = down.ctrlKey || down.metaKey;

	function moved(event) {
		const at = offsetIn(segments, event);
		if (at === undefined) return;
		const part = draft.between(anchor, at, event.altKey);
		if (pin && !hints && !draft.cut) draft.snap(+pin.index, at, event.altKey);
		else if (part) draft.addPart(part, adding ? parts : []);
		changed();
	}

	follow(down, box, moved, ({ altKey }, dragged) => {
		if (dragged) return;
		const word = draft.wordAt(anchor);
		const edge = draft.edges.indexOf(nearest(draft.edges, anchor)[0]);
		if (pin && hints) draft.set(draft.active, +pin.at);
		else if (pin) draft.active = +pin.index;
		else if (word && adding) draft.addPart(word);
		else if (word) draft.snap(edge, altKey ? anchor : word[edge % 2], altKey);
		changed();
	});
}
