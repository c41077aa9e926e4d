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
 */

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
const STOPS_TO_MEASURE = 60;

const addsPart = (/** @type {PointerEvent} */ event) => editor.editable && (event.ctrlKey || event.metaKey);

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
		down.preventDefault();
		element.setPointerCapture(down.pointerId);
		focusText();
	}
	const handle = around(down, "[data-edge-index]");
	if (handle) return dragEdge(surface, down, Number(handle.dataset.edgeIndex));
	const anchor = surface.spotAt(down);
	const partsKept = addsPart(down) ? draft?.parts : undefined;
	let hasSelected = false;

	function move(/** @type {PointerEvent} */ event) {
		const spot = surface.spotAt(event);
		const part = anchor && spot && editor.text?.passage.between(anchor.at, spot.at, event.altKey);
		if (!part || around(down, "[data-id]")) return;
		if (partsKept) return editor.edit((edited) => edited.addPart(part, partsKept));
		gestures?.select?.(part);
		hasSelected = true;
	}

	function lift(/** @type {boolean} */ dragged) {
		const word = anchor && draft?.passage.wordAt(anchor.on);
		if (hasSelected) gestures?.selected?.();
		else if (dragged) return;
		else if (partsKept && word) editor.edit((edited) => edited.addPart(word));
		else gestures?.tap(anchor, down);
	}

	follow(element, down, move, lift);
}

/**
 * @param {Surface} surface
 * @param {PointerEvent} down
 * @param {number} edge
 */
function dragEdge(surface, down, edge) {
	function move(/** @type {PointerEvent} */ event) {
		const spot = surface.spotAt(event);
		if (!spot) return;
		editor.edit((draft) => {
			const stops = nearestFirst(draft.stops(edge, event.altKey ? "character" : "word"), spot.at);
			const measured = stops
				.slice(0, STOPS_TO_MEASURE)
				.map((at) => ({ at, distance: surface.distanceToEdge?.(event, at, edge % 2 === 1) ?? 0 }));
			draft.active = edge;
			draft.moveEdge(edge, measured.sort((a, b) => a.distance - b.distance)[0]?.at);
		});
	}

	follow(surface.element, down, move, () => editor.edit((draft) => Object.assign(draft, { active: edge })));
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
		element.classList.remove("dragging");
	}

	element.classList.add("dragging");
	element.onpointermove = (event) => {
		dragged ||= Math.hypot(event.x - down.x, event.y - down.y) > DRAG_FROM_PX;
		if (dragged) move(event);
	};
	element.onpointercancel = stop;
	element.onpointerup = () => {
		stop();
		lift(dragged);
	};
}
