// A dialog of numbered offers, of which a digit or a click takes one. Typing narrows a long list.

import { openDialog } from "../workbench/editor/dialogs.js";
import { element, find, findAll } from "../workbench/editor/page.js";

/** @typedef {{text: string, take: (withShift: boolean) => void}} Offer */

const DIGITS = 9;

/** Those that hold what was typed: the earlier in their text the better, and then the shorter. */
function matching(/** @type {Offer[]} */ offers, /** @type {string} */ typed) {
	const placeIn = (/** @type {Offer} */ { text }) => text.toLowerCase().indexOf(typed.toLowerCase());
	const matches = offers.filter((one) => placeIn(one) >= 0);
	return matches.sort((a, b) => placeIn(a) - placeIn(b) || a.text.length - b.text.length);
}

/**
 * @param {string} title
 * @param {Offer[]} offers
 * @param {string} [help]
 */
export function offer(title, offers, help = "") {
	const dialog = openDialog("#numbered");
	/** @type {HTMLInputElement} */
	const input = find("input", dialog);
	const isLong = offers.length > DIGITS;
	const digitsAreTyped = isLong && offers.some(({ text }) => /^\d/.test(text));
	let shown = offers;
	let numbered = offers;

	function take(/** @type {Offer} */ one, /** @type {boolean} */ withShift) {
		dialog.close();
		one.take(withShift);
	}

	function list() {
		const typed = input.value.trim();
		shown = typed ? matching(offers, typed) : offers;
		numbered = typed || digitsAreTyped ? [] : offers.slice(0, DIGITS);
		const items = shown.map((one, index) => {
			const [item, button] = [element("li", {}), element("button", {})];
			const key = typed && !index ? "↵" : `${numbered[index] ? index + 1 : ""}`;
			button.append(element("kbd", { text: key }), element("bdi", { text: one.text }));
			button.onclick = ({ shiftKey }) => take(one, shiftKey);
			item.append(button);
			return item;
		});
		find("ol", dialog).replaceChildren(...items);
		find(".help", dialog).textContent = shown.length ? help : "Nothing in the list matches that.";
	}

	function moveFocus(/** @type {number} */ way) {
		const stops = [input, ...findAll("ol button", dialog)];
		const now = stops.findIndex((stop) => stop.matches(":focus"));
		stops[Math.max(now, 0) + way]?.focus();
	}

	dialog.onkeydown = (event) => {
		const byNumber = numbered[Number(event.code.match(/^(?:Digit|Numpad)(\d)/)?.[1]) - 1];
		const isEntered = event.key === "Enter" && event.target === input && input.value.trim();
		const taken = isEntered ? shown[0] : byNumber;
		if (taken) take(taken, event.shiftKey);
		else if (event.key === "ArrowDown") moveFocus(1);
		else if (event.key === "ArrowUp") moveFocus(-1);
		else return;
		event.preventDefault();
	};
	find("h2", dialog).textContent = title;
	Object.assign(input, { value: "", hidden: !isLong, oninput: list });
	list();
	if (isLong) input.focus();
}
