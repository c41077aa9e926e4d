// Draws the text with its spans.

import { offsetIn, pointIn } from "./editing.js";
import { $, all, element } from "./page.js";

const LANE = 19;
const [paper, text] = [$("#paper"), $("#text")];
let draft, segments;

const placed = (...rest) => element("span", ...rest);

// The boxes of a stretch of text, one for each run on each line, from the paper's corner.
export function boxes(start, end) {
	[start, end] = [Math.max(start, draft.offset), Math.min(end, draft.limit)];
	const [range, origin, runs] = [new Range(), paper.getBoundingClientRect(), []];
	if (start >= end) return runs;
	range.setStart(...pointIn(segments, draft, start));
	range.setEnd(...pointIn(segments, draft, end, true));
	for (const { x, y, width, height } of range.getClientRects()) {
		const [left, top] = [x - origin.x, y - origin.y];
		const run = runs.findLast((r) => Math.abs(r.top - top) < 6 && left < r.left + r.width + 2 && r.left < left + width + 2);
		if (run) run.width = Math.max(run.left + run.width, left + width) - (run.left = Math.min(run.left, left));
		else if (width || !runs[0]) runs.push({ left, top, width, height });
	}
	return runs;
}

export function backwards([start, end]) {
	const from = (at) => draft.slice(Math.max(at, draft.offset), end);
	const letter = from(start).match(/\p{L}/u) ?? from(start - 40).match(/\p{L}(?=[^\p{L}\n]*$)/u);
	return letter ? /[\u0590-\u08ff\ufb1d-\ufefc]/.test(letter) : text.matches(":dir(rtl)");
}

// Each span gets a bracket in the first lane where it and its label touch no other.
export function drawMarks(own, { cuts, marks, pages }) {
	draft = own;
	const scrolled = scrollY;
	segments = cuts.slice(1).map((end, i) => [placed("", draft.slice(cuts[i], end)), cuts[i], end]);
	text.replaceChildren(...segments.map(([node]) => node));
	const size = ({ parts }) => parts.at(-1)[1] - parts[0][0];
	const pieces = marks.toSorted((a, b) => size(b) - size(a)).flatMap((mark) =>
		mark.parts.map((part, i) => {
			const words = [mark.key, mark.label, mark.parts[1] && `${i + 1}/${mark.parts.length}`].filter(Boolean).join(" ");
			const tag = placed(`tag ${mark.status}`, words, {}, { id: mark.id });
			return { mark, part, tag, rtl: backwards(part) };
		}),
	);
	$("#marks").replaceChildren(...pieces.map(({ tag }) => tag));
	const lines = {};
	for (const piece of pieces) {
		piece.lanes = boxes(...piece.part).map(({ left, top, width }, i) => {
			const wide = Math.max(width, i ? 0 : piece.tag.offsetWidth + 2);
			const from = piece.rtl ? left + width - wide : left;
			const taken = (lines[Math.round(top)] ??= []);
			let lane = 0;
			while (taken.some(([a, b, used]) => used === lane && a < from + wide + 1 && from < b + 1)) lane++;
			taken.push([from, from + wide, lane]);
			return lane;
		});
	}
	for (const [node, start, end] of segments) {
		const lanes = pieces.flatMap(({ part, lanes }) => (part[0] <= start && end <= part[1] ? lanes : []));
		if (lanes.length) node.style.setProperty("--lanes", Math.max(...lanes) + 1);
	}
	const measured = pieces.map(({ part }) => boxes(...part));
	const numbers = pages.map(([at, page]) => placed("page", `p. ${page}`, { top: boxes(at, at + 1)[0].top }));
	const brackets = pieces.flatMap(({ mark, part, tag, rtl, lanes }, n) =>
		measured[n].map((box, i, runs) => {
			const [first, last] = rtl ? ["right", "left"] : ["left", "right"];
			const edges = [!i && part[0] >= draft.offset && first, !runs[i + 1] && part[1] <= draft.limit && last];
			box.height += 3 + (lanes[i] ?? 0) * LANE;
			if (!i) Object.assign(tag.style, { left: `${box.left + rtl * box.width}px`, top: `${box.top + box.height}px` });
			tag.classList.toggle("right", rtl);
			return placed(["bracket", mark.status, ...edges].filter(Boolean).join(" "), "", box);
		}),
	);
	$("#marks").append(...brackets, ...numbers);
	scrollTo(scrollX, scrolled);
}

export function drawDraft(chosen, handles) {
	for (const tag of all(".tag")) tag.classList.toggle("chosen", tag.dataset.id === `${chosen?.id}`);
	const pins = (chosen ? draft.parts : []).flatMap((part, n) => {
		const runs = boxes(...part);
		const ends = (handles && runs[0] ? [runs[0], runs.at(-1)] : []).map(({ left, top, width }, end) => {
			const index = 2 * n + end;
			const kind = `handle ${end ? "end" : "start"}${index === draft.active ? " active" : ""}`;
			return placed(kind, "", { left: left + (end ^ backwards(part)) * width, top }, { index });
		});
		return [...runs.map((box) => placed("draft", "", box)), ...ends];
	});
	$("#pins").replaceChildren(...pins);
}

export const offsetAt = (event) => offsetIn(segments, event);
