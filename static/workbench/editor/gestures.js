// Lets a mouse or a finger select text and move edges, on any surface that can say what lies under it.

import { editor } from "./editor.js";
import { focusText } from "./keys.js";
import { around } from "./page.js";
import { nearestFirst } from "./passage.js";

/** @import { Part } from "./passage.js" */

/** @typedef {{x: number, y: number}} Point From the corner of the window. */

/**
 * @typedef {object} Spot
 * @property {number} at The nearest offset between two characters.
 * @property {number} on The offset of the character under the pointer.
 * @property {Character[]} [line] Where directions mix, the characters or words on the pointer's line, in order.
 */

/** @typedef {{start: number, end: number, x: number}} Character Its middle is `x` to the right of the pointer. */

/**
 * @typedef {object} Surface Something that shows the text: a paragraph, or an image of a page.
 * @property {HTMLElement} element A handle in it has the index of its edge as `data-edge-index`.
 * @property {(point: Point) => Spot | undefined} spotAt
 * @property {(point: Point, at: number, isEnd: boolean) => number} [distanceToEdge] Where the next place in
 *   the text is not always the next on the screen, this lets a dragged edge go to the one that looks nearest.
 */

/**
 * @typedef {object} Gestures What a page makes of them.
 * @property {(spot: Spot | undefined, event: PointerEvent) => void} tap
 * @property {(spot: Spot) => void} [doubleTap]
 * @property {(part: Part) => void} [select] Called as a drag goes. Without it, the browser selects as usual.
 * @property {() => void} [selected] Called when that drag ends.
 */

const DRAG_FROM_PX = 4;
const ON_EDGE_PX = 4; // A handle is much wider than its edge, so that a finger can drag it.
const STOPS_TO_MEASURE = 60;

const addsPart = (/** @type {PointerEvent} */ event) => editor.editable && (event.ctrlKey || event.metaKey);

/** @type {HTMLElement | undefined} The surface that the latest press was on, if it was on one. */
let pressedSurface;

function forgetPress() {
	pressedSurface = undefined;
}

/** A finger's click comes late, and would land on whatever its own tap has brought up under it. */
function dropStrayClick(/** @type {MouseEvent} */ event) {
	const isStray =
		pressedSurface && event.detail && event.target instanceof Node && !pressedSurface.contains(event.target);
	if (!isStray) return;
	event.preventDefault();
	event.stopPropagation();
}

addEventListener("click", dropStrayClick, { capture: true });
addEventListener("pointerdown", forgetPress, { capture: true });
addEventListener("lostpointercapture", () => document.body.classList.remove("in-a-drag"), { capture: true });

export function selectOn(/** @type {Surface} */ surface) {
	surface.element.onpointerdown = (down) => onPointerDown(surface, down);
	surface.element.ondblclick = (event) => {
		const spot = surface.spotAt(event);
		if (spot) editor.gestures?.doubleTap?.(spot);
	};
}

/**
 * @param {Surface} surface
 * @param {PointerEvent} down
 */
function onPointerDown(surface, down) {
	const { gestures, draft } = editor;
	const { element } = surface;
	const onScrollbar = down.target === element && down.offsetX >= element.clientWidth;
	if (down.button || onScrollbar || !gestures) return;
	if (gestures.select) {
		pressedSurface = element;
		down.preventDefault();
		element.setPointerCapture(down.pointerId);
		focusText();
	}
	element.classList.add("dragging"); // Handles now let the pointer through, to the text under them.
	const anchor = surface.spotAt(down);
	const handle = around(down, "[data-edge-index]");
	const partsKept = addsPart(down) ? draft?.parts : undefined;
	let hasSelected = false;

	function move(/** @type {PointerEvent} */ event) {
		const spot = surface.spotAt(event);
		if (handle) return spot && dragEdge(surface, event, spot, Number(handle.dataset.edgeIndex));
		const part = anchor && spot && editor.text?.passage.between(...crossed(anchor, spot), event.altKey);
		if (!part || around(down, "[data-id]")) return;
		if (partsKept) return editor.edit((edited) => edited.addPart(part, partsKept));
		gestures?.select?.(part);
		hasSelected = true;
	}

	function lift(/** @type {boolean} */ dragged) {
		const word = anchor && draft?.passage.wordAt(anchor.on);
		if (handle && (dragged || !isBeside(handle, down, anchor))) {
			editor.edit((edited) => Object.assign(edited, { active: Number(handle.dataset.edgeIndex) }));
		} else if (hasSelected) gestures?.selected?.();
		else if (dragged) return;
		else if (partsKept && word) editor.edit((edited) => edited.addPart(word));
		else gestures?.tap(anchor, down);
	}

	follow(element, down, move, lift);
}

/**
 * Whether a tap on a handle was meant for a character that the handle covers.
 * @param {HTMLElement} handle
 * @param {Point} point
 * @param {Spot | undefined} spot
 */
function isBeside(handle, { x }, spot) {
	const { left, width } = handle.getBoundingClientRect();
	const character = spot && editor.text?.passage.slice(spot.on, spot.on + 1).trim();
	return Boolean(character) && Math.abs(x - left - width / 2) > ON_EDGE_PX;
}

/**
 * The stretch that a drag has passed over. A number in Arabic runs against its line, so the places under the
 * pointer's two ends need not be the stretch's.
 * @param {Spot} one
 * @param {Spot} other
 * @returns {Part}
 */
function crossed(one, other) {
	const [first, last] = one.on <= other.on ? [one, other] : [other, one];
	const [upper, lower] = [first.line, last.line];
	if (!upper?.length || !lower?.length) return [one.at, other.at];
	const inLower = new Map(lower.map(({ start, x }) => [start, x]));
	if (upper.some(({ start }) => inLower.has(start))) {
		const passed = upper.filter(({ start, x }) => x * (inLower.get(start) ?? x) < 0);
		return passed.length ? [passed[0].start, passed[passed.length - 1].end] : [one.at, one.at];
	}
	const wayOf = (/** @type {Character[]} */ line) => line[line.length - 1].x - line[0].x || 1;
	const start = upper.find(({ x }) => x * wayOf(upper) > 0)?.start;
	const end = lower.findLast(({ x }) => x * wayOf(lower) < 0)?.end;
	return [start ?? upper[upper.length - 1].end, end ?? lower[0].start];
}

/**
 * @param {Surface} surface
 * @param {PointerEvent} event
 * @param {Spot} spot
 * @param {number} edge
 */
function dragEdge(surface, event, spot, edge) {
	editor.edit((draft) => {
		const stops = nearestFirst(draft.stops(edge, event.altKey ? "character" : "word"), spot.at);
		const measured = stops
			.slice(0, STOPS_TO_MEASURE)
			.map((at) => ({ at, distance: surface.distanceToEdge?.(event, at, edge % 2 === 1) ?? 0 }));
		draft.active = edge;
		draft.moveEdge(edge, measured.sort((a, b) => a.distance - b.distance)[0]?.at);
	});
}

/**
 * Follows a pointer until it is lifted.
 * @param {HTMLElement} element
 * @param {PointerEvent} down
 * @param {(event: PointerEvent) => void} move
 * @param {(dragged: boolean) => void} lift
 */
function follow(element, down, move, lift) {
	let dragged = false;

	function stop() {
		element.onpointermove = element.onpointerup = element.onpointercancel = null;
		element.classList.remove("dragging", "dragged");
	}

	element.onpointermove = (event) => {
		dragged ||= Math.hypot(event.x - down.x, event.y - down.y) > DRAG_FROM_PX;
		if (!dragged) return;
		const isCaptured = element.hasPointerCapture(event.pointerId);
		element.classList.toggle("dragged", isCaptured);
		document.body.classList.toggle("in-a-drag", isCaptured);
		move(event);
	};
	element.onpointercancel = stop;
	element.onpointerup = () => {
		stop();
		lift(dragged);
	};
}
