// Draws a document's text, with a bracket and a label under each span.

import { editor } from "../editor/editor.js";
import { element, find, findAll } from "../editor/page.js";
import { extentOf, RIGHT_TO_LEFT } from "../editor/passage.js";

/** @import { Box } from "../editor/page.js" */
/** @import { Part } from "../editor/passage.js" */
/** @import { TextView } from "../editor/text.js" */
/** @import { Contents } from "./fetching.js" */
/** @import { Mark } from "./marks.js" */

/**
 * @typedef {object} Piece One part of a span.
 * @property {Mark} mark
 * @property {Part} part
 * @property {HTMLElement} tag
 * @property {boolean} leftwards
 * @property {number[]} lanes For each of its boxes, how many brackets lie between that one and the text.
 */

const LANE_PX = 19; // As in document.css.
const BRACKET_GAP_PX = 3;
const LOOK_BACK = 40;

/**
 * @param {TextView} text
 * @param {Mark[]} marks
 * @param {Contents["pages"]} pages
 */
export function drawMarks(text, marks, pages) {
	const { start, end } = text.passage;
	const scrolled = scrollY;
	const layer = find("#marks");
	// Whatever moves the text must be settled before anything is measured.
	text.frame.classList.toggle("paged", pages.length > 0);
	const edges = [...marks.flatMap(({ parts }) => parts.flat()), ...pages.map(([at]) => at)];
	text.draw(
		[...new Set([start, end, ...edges.filter((at) => start < at && at < end)])].sort((a, b) => a - b),
	);
	const pieces = piecesOf(text, marks);
	layer.replaceChildren(...pieces.map(({ tag }) => tag));
	assignLanes(text, pieces);
	makeRoom(text, pieces);
	// Measure everything before placing anything, so that the page is laid out once.
	const measured = pieces.map(({ part }) => text.boxes(...part));
	const numbers = pages.map(([at, page]) =>
		element("span", {
			className: "page",
			text: `p. ${page}`,
			box: { top: text.boxes(at, at + 1)[0]?.top ?? 0 },
		}),
	);
	layer.append(...pieces.flatMap((piece, index) => placeBrackets(text, piece, measured[index])), ...numbers);
	scrollTo(scrollX, scrolled);
	const spans = marks.flatMap(({ id, parts, label }) => (id === undefined ? [] : { id, parts, label }));
	editor.laidOut.send({ text, spans });
}

/** Highlights the draft, and the label of the span that it began as. */
export function drawDraft(/** @type {Mark | undefined} */ chosen) {
	const { draft, text } = editor;
	const boxes = draft && text ? draft.parts.flatMap((part) => text.boxes(...part)) : [];
	const highlights = boxes.map((box) => element("span", { className: "draft", box }));
	find("#pins").replaceChildren(...highlights, ...editor.handles());
	for (const tag of findAll(".tag")) tag.classList.toggle("chosen", tag.dataset.id === `${chosen?.id}`);
}

/**
 * The longest spans come first, and so get the lanes nearest to the text.
 * @param {TextView} text
 * @param {Mark[]} marks
 * @returns {Piece[]}
 */
function piecesOf(text, marks) {
	const size = (/** @type {Mark} */ { parts }) => extentOf(parts)[1] - extentOf(parts)[0];
	return marks
		.toSorted((a, b) => size(b) - size(a))
		.flatMap((mark) =>
			mark.parts.map((part, index) => {
				const count = mark.parts.length > 1 && `${index + 1}/${mark.parts.length}`;
				const words = [mark.key, mark.label, count].filter(Boolean).join(" ");
				const tag = element("span", {
					className: `tag ${mark.status}`,
					text: words,
					data: { id: `${mark.id}` },
				});
				return { mark, part, tag, leftwards: readsLeftwards(text, part), lanes: [] };
			}),
		);
}

/**
 * A part goes by its first letter, and a number by the last letter before it on its line.
 * @param {TextView} text
 * @param {Part} part
 */
function readsLeftwards({ passage, isRightToLeft }, [start, end]) {
	if (!passage.hasRightToLeft) return false;
	const letter =
		passage.slice(start, end).match(/\p{L}/u) ??
		passage.slice(start - LOOK_BACK, end).match(/\p{L}(?=[^\p{L}\n]*$)/u);
	return letter ? RIGHT_TO_LEFT.test(letter[0]) : isRightToLeft;
}

/**
 * Each bracket takes the first lane in which it and its label touch no other.
 * @param {TextView} text
 * @param {Piece[]} pieces
 */
function assignLanes(text, pieces) {
	/** @type {Map<number, {from: number, to: number, lane: number}[]>} By the top of the line. */
	const lines = new Map();
	for (const piece of pieces) {
		piece.lanes = text.boxes(...piece.part).map(({ left, top, width }, index) => {
			const needed = index ? width : Math.max(width, piece.tag.offsetWidth + 2);
			const from = piece.leftwards ? left + width - needed : left;
			const to = from + needed;
			const taken = lines.get(Math.round(top)) ?? [];
			const inTheWay = taken.filter((other) => other.from < to + 1 && from < other.to + 1);
			let lane = 0;
			while (inTheWay.some((other) => other.lane === lane)) lane++;
			lines.set(Math.round(top), [...taken, { from, to, lane }]);
			return lane;
		});
	}
}

/**
 * @param {TextView} text
 * @param {Piece[]} pieces
 */
function makeRoom(text, pieces) {
	for (const { node, start, end } of text.segments) {
		const lanes = pieces
			.filter(({ part }) => part[0] <= start && end <= part[1])
			.flatMap((piece) => piece.lanes);
		if (lanes.length) node.style.setProperty("--lanes", `${Math.max(...lanes) + 1}`);
	}
}

/**
 * Moves a piece's label to its place, and gives its brackets. An end that is outside the section stays open.
 * @param {TextView} text
 * @param {Piece} piece
 * @param {Box[]} boxes
 */
function placeBrackets({ passage }, { mark, part, tag, leftwards, lanes }, boxes) {
	const [opening, closing] = leftwards ? ["right", "left"] : ["left", "right"];
	tag.classList.toggle("right", leftwards);
	return boxes.map((run, index) => {
		const box = { ...run, height: run.height + BRACKET_GAP_PX + (lanes[index] ?? 0) * LANE_PX };
		const bracket = element("span", { className: `bracket ${mark.status}`, box });
		if (index === 0) {
			tag.style.left = `${box.left + (leftwards ? box.width : 0)}px`;
			tag.style.top = `${box.top + box.height}px`;
			if (part[0] >= passage.start) bracket.classList.add(opening);
		}
		if (index === boxes.length - 1 && part[1] <= passage.end) bracket.classList.add(closing);
		return bracket;
	});
}
