// Draws links over the text, each as a curve with a dot at the span that it leads to.

/** @import { Part } from "../workbench/editor/passage.js" */
/** @import { TextView } from "../workbench/editor/text.js" */
/** @typedef {{from: Part, to: Part, kind: string, status: string, isChosen: boolean}} Arc */

const RISE_PX = 13;
const MOST_NAMED = 12; // With more on show, only the chosen span's links carry their names.

/**
 * @param {string} name
 * @param {Record<string, string | number>} attributes
 */
function shape(name, attributes) {
	const node = document.createElementNS("http://www.w3.org/2000/svg", name);
	for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, `${value}`);
	return node;
}

/**
 * @param {TextView} text
 * @param {Arc[]} arcs
 */
export function drawArcs(text, arcs) {
	const layer = shape("svg", { id: "arcs", "aria-hidden": "true" });
	for (const { from, to, kind, status, isChosen } of arcs) {
		const [start, end] = [text.boxes(...from)[0], text.boxes(...to)[0]];
		if (!start || !end) continue;
		const [x1, x2] = [start.left + start.width / 2, end.left + end.width / 2];
		const peak = Math.min(start.top, end.top) - RISE_PX;
		const group = shape("g", { class: `${status}${isChosen ? " chosen" : ""}` });
		group.append(
			shape("path", { d: `M${x1},${start.top} C${x1},${peak} ${x2},${peak} ${x2},${end.top}` }),
			shape("circle", { cx: x2, cy: end.top, r: 3 }),
		);
		if (isChosen || arcs.length <= MOST_NAMED) {
			const name = shape("text", { x: (x1 + x2) / 2, y: (start.top + end.top) / 8 + 0.75 * peak + 3 });
			name.textContent = kind;
			group.append(name);
		}
		layer.append(group);
	}
	document.querySelector("#arcs")?.remove();
	text.frame.append(layer);
}
