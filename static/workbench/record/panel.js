// What is said of the chosen slot: why it is here, what fails, and the values that it could have.

import { element, find } from "../editor/page.js";
import { holding } from "./form.js";
import { rowOf } from "./record.js";

/** @import { OpenRecord, Option, Slot } from "./record.js" */

/**
 * @typedef {object} Search
 * @property {string} typed
 * @property {Option[]} options One of them is what was typed.
 * @property {object} [sought] What the server is asked, until its matches have come.
 * @property {number} chosen The one that Enter takes.
 * @property {number} literal The one that is taken on leaving: what was typed, unless an arrow chose another.
 */

/**
 * @param {Option} option
 * @param {string} key
 */
function optionNode({ words, context, reason, confidence, page, asText }, key) {
	const [before, quote, after] = context ?? [];
	const value = element("b", { text: asText ? `“${words}” as text` : words || "None" });
	const facts = [page && `page ${page}`, confidence && `${Math.round(100 * confidence)}%`].filter(Boolean);
	const where = context
		? [holding("span", "where", before ?? "", element("mark", { text: quote }), after ?? "")]
		: [];
	const said = reason ? [element("span", { className: "where", text: reason })] : [];
	const button = holding(
		"button",
		"",
		element("kbd", { text: key }),
		value,
		element("small", { text: facts.join(", ") }),
		...said,
		...where,
	);
	button.tabIndex = -1;
	value.dir = "auto";
	return button;
}

/**
 * @param {HTMLElement} panel See templates/workbench/cards/record.html.
 * @param {OpenRecord} record
 * @param {Slot} slot
 * @param {{search?: Search, alike: number}} state `alike` counts the rows that could be mended as this one was.
 */
export function drawPanel(panel, record, slot, { search, alike }) {
	const [field, { question, options, words }] = [record.field(slot), record.reading(slot)];
	const isEdited = slot.id in record.edits;
	find("h2", panel).textContent = field.title;
	const notes = [
		...record.failuresOf(slot).map(({ message }) => ["bad", message]),
		...(slot.warning && slot.warning !== question && !isEdited ? [["bad warns", slot.warning]] : []),
		...[question, slot.withheld].filter(Boolean).map((text) => ["asks", text]),
		...(isEdited && slot.answer && words !== slot.words
			? [["", `It was ${slot.words ? `“${slot.words}”` : "none"}.`]]
			: []),
		...(isEdited || search ? [] : slot.notes).filter((text) => text !== question).map((text) => ["", text]),
		...(words.length > 30 && !search ? [["quote", words]] : []),
	];
	find(".notes", panel).replaceChildren(
		...notes.map(([className, text]) => element("p", { className, text })),
	);
	const shown = search?.options ?? (slot.withheld ? [] : options);
	const keyOf = (/** @type {number} */ index) => {
		if (search) return index === search.chosen ? "↵" : "";
		return (field.type === "boolean" && "YN"[index]) || `${index + 1}`;
	};
	const nodes = shown.map((option, index) => {
		const node = optionNode(option, keyOf(index));
		node.dataset.option = `${index}`;
		node.ariaPressed = `${search ? index === search.chosen : option.words === words && !question}`;
		return node;
	});
	find("#candidates", panel).replaceChildren(...nodes);
	if (search) nodes[search.chosen]?.scrollIntoView({ block: "nearest" });
	find(".guideline", panel).textContent = field.help;
	find(".how", panel).hidden = shown.length > 0 || Boolean(slot.withheld) || field.type === "table";
	find(".row-tools", panel).hidden = !rowOf(slot.name) || field.type === "table";
	find(".alike", panel).hidden = !alike;
	find(".alike span", panel).textContent = `Do the same in ${alike} other row${alike === 1 ? "" : "s"}`;
}
