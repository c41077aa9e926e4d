// Turns keys, and clicks on buttons that stand for keys, into commands.

import { around, find, findAll } from "./page.js";
import { Signal } from "./signal.js";
import { Shelf } from "./storage.js";

/**
 * @typedef {object} Press
 * @property {string} name As KeyboardEvent.key has it, but as if Shift were not held.
 * @property {number} at On the clock of performance.now().
 * @property {boolean} repeat The key is held down, or the button was double-clicked.
 * @property {boolean} shift
 * @property {boolean} fine Alt or Ctrl is held.
 * @property {HTMLElement} [button] The button that was clicked, if it was not a key.
 */

/** @typedef {(press: Press) => unknown} Command */
/** @typedef {Record<string, Command | undefined>} Commands By the name of the key. */

/** @type {Record<string, string>} */
const UNSHIFTED = { "<": ",", ">": ".", "{": "[", "}": "]" };

/** @type {(() => Commands)[]} */
const bindings = [];
const preferences = new Shelf("localStorage", "");
/** @type {HTMLInputElement} */
const shortcuts = find("#shortcuts");

/** @type {Signal<Press>} Sent before each command, and for what is typed in a dialog. */
export const pressed = new Signal();

/** @param {() => Commands} commands Gives those that apply at the moment. A later binding wins. */
export function bindKeys(commands) {
	bindings.unshift(commands);
}

/** @returns {Commands} */
function currentCommands() {
	const all = bindings.toReversed().flatMap((commands) => Object.entries(commands()));
	return Object.fromEntries(all.filter(([, command]) => command));
}

/** Disables the buttons of the bottom bar whose keys mean nothing at the moment. */
export function updateBar(/** @type {string} */ nameOfEnter) {
	const commands = currentCommands();
	for (const button of /** @type {HTMLButtonElement[]} */ (findAll(".bar [data-key]"))) {
		button.disabled = !commands[button.dataset.key ?? ""];
	}
	for (const name of findAll(".bar .primary span")) name.textContent = nameOfEnter;
}

function nameOf(/** @type {KeyboardEvent} */ { key, code }) {
	if (key in UNSHIFTED) return UNSHIFTED[key];
	if (key.length > 1 || "?/".includes(key)) return key;
	return code.match(/^Digit(\d)/)?.[1] ?? key.toLowerCase();
}

/** Gives whether the key meant anything. */
export function run(/** @type {Press} */ press) {
	const command = currentCommands()[press.name];
	if (!command) return false;
	pressed.send(press);
	command(press);
	return true;
}

function onKey(/** @type {KeyboardEvent} */ event) {
	const { key, timeStamp, repeat, shiftKey, altKey, ctrlKey, metaKey } = event;
	if (!key || metaKey) return; // A browser's autofill sends an event with no key.
	const press = { name: nameOf(event), at: timeStamp, repeat, shift: shiftKey, fine: altKey || ctrlKey };
	const isCharacter = key.length === 1;
	const dialog = /** @type {HTMLDialogElement | null} */ (document.querySelector("dialog[open]"));
	if (dialog || around(event, "dialog")) {
		if (isCharacter || key === "Enter") pressed.send(press);
		if (dialog?.dataset.closedBy === key) dialog.close();
		return;
	}
	if (around(event, "input, select, textarea")) return;
	if ((key === "Enter" || key === " ") && around(event, "a, button, summary")) return;
	if (isCharacter && (press.fine || !shortcuts.checked)) return;
	if (run(press)) event.preventDefault();
}

function onClick(/** @type {MouseEvent} */ event) {
	const button = around(event, "[data-key]");
	if (!button) return;
	const { timeStamp, detail, shiftKey, altKey, ctrlKey } = event;
	// After a click with the mouse, Enter should decide rather than press the button again.
	if (detail) focusText();
	const name = button.dataset.key ?? "";
	run({ name, at: timeStamp, repeat: detail > 1, shift: shiftKey, fine: altKey || ctrlKey, button });
}

export function focusText() {
	if (!document.querySelector("dialog[open]")) findAll(".passage, #paper")[0]?.focus({ preventScroll: true });
}

shortcuts.checked = !preferences.get("noShortcuts");
shortcuts.onchange = () => preferences.put("noShortcuts", !shortcuts.checked);
addEventListener("keydown", onKey);
addEventListener("click", onClick);
