// Links and attributes as the person should see them: the server's, with their own latest decisions on top.

import { recent } from "../workbench/document/recent.js";
import { view } from "../workbench/document/view.js";

/** @import { Entry } from "../workbench/editor/saver.js" */

/**
 * @typedef {object} Connection A link, or an attribute's value. See reviewapp/workbench/link_calls.py.
 * @property {number} [id] Once the server has it.
 * @property {number | string} source The span that a link starts from, or that an attribute describes.
 * @property {number | string | null} target An attribute has none.
 * @property {string} kind Or the attribute's name.
 * @property {string} status
 * @property {boolean | string | null} [value]
 * @property {boolean} [needsTwo] Two people review it, so one answer does not settle it.
 * @property {boolean} [answered] This person has given one of those answers.
 */

/**
 * @typedef {object} Connections
 * @property {Connection[]} stored
 * @property {{name: string, sources: string[], targets: string[]}[]} kinds
 * @property {{label: string, name: string, kind: string, choices: string[]}[]} attributes
 */

/** @type {WeakMap<Entry, (Connection | undefined)[]>} What each decision found, which an undo puts back. */
const found = new WeakMap();

const slotOf = (/** @type {Connection} */ { source, target, kind }) => `${source} ${target} ${kind}`;

/** @returns {Connection[]} */
function saidBy(/** @type {Entry} */ { body, about }) {
	const { action, source, target, kind, joined, values } = body;
	if (action === "describe") {
		return Object.entries(values).map(([name, value]) => {
			const status = value === "" ? "rejected" : "verified";
			return { source, target: null, kind: name, value, status };
		});
	}
	if (action !== "link") return [];
	const replaced = about.replaces ? [{ ...about.replaces, kind, status: "rejected" }] : [];
	return [...replaced, { source, target, kind, status: joined ? "verified" : "rejected" }];
}

/** Those that stand or wait. */
export function connections() {
	const slots = new Map(view.contents.connections?.stored.map((one) => [slotOf(one), one]));
	for (const { entry } of view.unreflected()) {
		const undone = recent.withKey(entry.body.of)?.entry;
		const said = saidBy(undone ?? entry);
		const standing = said.map((one) => slots.get(slotOf(one)));
		if (!found.has(entry)) found.set(entry, standing);
		for (const [index, one] of said.entries()) {
			const [now, { source, target }] = [standing[index], one];
			const before = undone && found.get(undone)?.[index];
			if (undone) slots.set(slotOf(one), { ...one, status: "rejected", ...before, source, target });
			else slots.set(slotOf(one), now?.needsTwo ? { ...now, answered: true } : { ...now, ...one });
		}
	}
	return [...slots.values()].filter(({ status }) => status !== "rejected");
}
