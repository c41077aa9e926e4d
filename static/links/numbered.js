// A dialog of numbered offers, of which a digit or a click takes one.

import { openDialog } from "../workbench/editor/dialogs.js";
import { element, find } from "../workbench/editor/page.js";

/** @typedef {{text: string, take: (withShift: boolean) => void}} Offer */

const MOST = 9;

/**
 * @param {string} title
 * @param {Offer[]} offers
 * @param {string} [help]
 */
export function offer(title, offers, help = "") {
	const shown = offers.slice(0, MOST);
	const dialog = openDialog("#numbered");
	const take = (/** @type {number} */ index, /** @type {boolean} */ withShift) => {
		dialog.close();
		shown[index].take(withShift);
	};
	const items = shown.map(({ text }, index) => {
		const [item, button] = [element("li", {}), element("button", {})];
		button.append(element("kbd", { text: `${index + 1}` }), element("bdi", { text }));
		button.onclick = ({ shiftKey }) => take(index, shiftKey);
		item.append(button);
		return item;
	});
	find("h2", dialog).textContent = title;
	find(".help", dialog).textContent = help;
	find("ol", dialog).replaceChildren(...items);
	dialog.onkeydown = (event) => {
		const index = Number(event.code.match(/^(?:Digit|Numpad)(\d)/)?.[1]) - 1;
		if (!shown[index]) return;
		event.preventDefault();
		take(index, event.shiftKey);
	};
}
