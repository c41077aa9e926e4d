// The keys of a record. Letters are typed into it, so a command that has a letter takes Alt too.

import { editor } from "../editor/editor.js";
import { pressed, run } from "../editor/keys.js";
import { around, find } from "../editor/page.js";

/** @import { Screen } from "./screen.js" */

/** @type {Record<string, string>} By the key's place, since Alt changes what a Mac's keys type. */
const WITH_ALT = { Equal: "+", Minus: "-" };
const EDGE_KEYS = [",", ".", "[", "]"];

/**
 * A digit picks a candidate. If the next key types something too, the digit was the beginning of that.
 * @type {{digit: string, slot: number, isEdit: boolean} | undefined}
 */
let picked;

/**
 * @param {KeyboardEvent} event
 * @param {string} name
 */
function pressOf({ timeStamp, repeat }, name) {
	return { name, at: timeStamp, repeat, shift: false, fine: false };
}

/**
 * Gives whether the key is used up. If not, the browser types it, or moves the caret or the focus.
 * @param {Screen} screen
 * @param {KeyboardEvent} event
 */
export function onKey(screen, event) {
	const { key, code, altKey, ctrlKey, metaKey } = event;
	if (!key || event.isComposing || ["Shift", "Control", "Alt", "Meta"].includes(key)) return false;
	if (around(event, "a, button, summary") && ["Enter", " ", "Tab"].includes(key)) return false;
	const input = screen.form.input(screen.current);
	if (document.activeElement !== input) screen.focus({ always: true });
	const hasCaret = input.selectionEnd !== input.value.length || input.selectionStart !== 0;
	const isTyping = Boolean(screen.search) || hasCaret;
	const before = picked;
	picked = undefined;
	if (key === "Enter" || key === "Escape") return run(pressOf(event, key));
	if (!altKey && !["Delete", "Backspace", "?"].includes(key)) pressed.send(pressOf(event, key));
	if (key === "Tab") return onTab(screen, event.shiftKey);
	if (key === "ArrowUp" || key === "ArrowDown") return onArrow(screen, key === "ArrowUp" ? -1 : 1, true);
	if (isTyping) return false;
	if (key === "ArrowLeft" || key === "ArrowRight") return onSideArrow(screen, event);
	if (altKey && !ctrlKey)
		return run(pressOf(event, WITH_ALT[code] ?? code.replace(/^Key/, "").toLowerCase()));
	if (key === "Delete" || key === "Backspace") return run(pressOf(event, "r"));
	if (key === "F2") input.setSelectionRange(input.value.length, input.value.length);
	if (key.length > 1 || metaKey || (ctrlKey && !altKey)) return false;
	if (before?.slot === screen.current.id && key !== "?") {
		if (before.isEdit) screen.takeBack();
		const typedInto = screen.form.input(screen.current);
		typedInto.value = before.digit;
		typedInto.setSelectionRange(1, 1);
		return false;
	}
	if (key === "?") return run(pressOf(event, key));
	if (EDGE_KEYS.includes(key) && editor.editable) return moveEdge(event);
	return onCharacter(screen, event);
}

/**
 * @param {Screen} screen
 * @param {KeyboardEvent} event
 */
function onCharacter(screen, { key, repeat }) {
	const { record, current } = screen;
	const { type } = record.field(current);
	const index = type === "boolean" && /[yn]/i.test(key) ? "yn".indexOf(key.toLowerCase()) : Number(key) - 1;
	const [option, { edits }] = [record.reading(current).options[index], record];
	if (!option || current.withheld) return false;
	if (repeat) return true;
	screen.pick(option);
	if (type !== "boolean" && type !== "choice")
		picked = { digit: key, slot: screen.current.id, isEdit: edits !== record.edits };
	return true;
}

/**
 * After the last doubt come those that were passed over, and then the button that approves.
 * Before the first, the browser goes on as usual.
 * @param {Screen} screen
 * @param {boolean} isBack
 */
function onTab(screen, isBack) {
	screen.endSearch();
	const doubt = screen.nextDoubt(isBack) ?? (isBack ? undefined : screen.missedDoubt());
	if (doubt) screen.go(doubt);
	else if (!isBack) find(".bar .primary").focus();
	return Boolean(doubt) || !isBack;
}

/**
 * @param {Screen} screen
 * @param {number} way
 * @param {boolean} isVertical
 */
function onArrow(screen, way, isVertical) {
	if (screen.search) screen.moveInSearch(way);
	else screen.go(screen.form.next(screen.current, way, isVertical));
	return true;
}

/**
 * With Shift, an arrow moves the end of the value's words, and with Alt or Ctrl their start.
 * @param {Screen} screen
 * @param {KeyboardEvent} event
 */
function onSideArrow(screen, event) {
	const { key, shiftKey, altKey, ctrlKey } = event;
	if (!(shiftKey || altKey || ctrlKey)) return onArrow(screen, key === "ArrowLeft" ? -1 : 1, false);
	const { draft } = editor;
	if (draft) draft.active = altKey || ctrlKey ? 0 : draft.edges.length - 1;
	return moveEdge(event);
}

function moveEdge(/** @type {KeyboardEvent} */ event) {
	editor.commands()[event.key]?.(pressOf(event, event.key));
	return true;
}

/** Ctrl+Z also reaches the record before this one, and works when no record is left. */
export function isUndo(/** @type {KeyboardEvent} */ { key, ctrlKey, metaKey, altKey, shiftKey }) {
	return key?.toLowerCase() === "z" && (ctrlKey || metaKey) && !altKey && !shiftKey;
}

export function undo(/** @type {KeyboardEvent} */ event) {
	run(pressOf(event, "u"));
	return true;
}
