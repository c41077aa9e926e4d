// What the page says beside the text: about the chosen span, and about the whole document.

import { editor } from "../editor/editor.js";
import { find, findAll, showOnly } from "../editor/page.js";

/** @import { Contents } from "./fetching.js" */
/** @import { Mark } from "./marks.js" */

/**
 * @param {Contents} contents
 * @param {Mark[]} marks
 */
export function describeDocument({ complete, escalated, counts }, marks) {
	find("#complete").hidden = !complete;
	find("#escalated").hidden = !escalated;
	for (const node of findAll("[data-count]")) node.textContent = `${counts[node.dataset.count ?? ""] ?? 0}`;
	for (const button of /** @type {HTMLButtonElement[]} */ (findAll("[data-take]"))) {
		button.disabled = !marks.some(({ id }) => id === button.dataset.take);
	}
}

export function describeChosen(/** @type {Mark | undefined} */ chosen) {
	const { draft } = editor;
	find("#chosen").hidden = !chosen;
	if (!chosen || !draft) return;
	showOnly("#status", chosen.version && draft.edited ? "edited" : chosen.status);
	find("#label").textContent = draft.label;
	find("#quote").textContent = draft.words;
	find("#locked").textContent = chosen.locked ?? "";
	find("#details").innerHTML = chosen.details ?? "";
	describeValue();
}

export function describeValue() {
	const { draft, reading } = editor;
	find("#chosen .value").textContent = draft?.value ?? reading?.value ?? "";
	find("#problems").textContent = draft?.value ? "" : (reading?.problems.join(" ") ?? "");
}
