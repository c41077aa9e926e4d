// The dialogs that ask for a line of text or a label.

import { element, find, findAll } from "./page.js";

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
export function openDialog(selector, within) {
	/** @type {HTMLDialogElement} */
	const dialog = find(selector, within);
	dialog.showModal();
	return dialog;
}

/**
 * @typedef {object} Question
 * @property {string} [initial]
 * @property {string[]} [choices] The browser lists them, and narrows the list as the person types.
 * @property {(typed: string) => Checked | Promise<Checked>} [check]
 * @property {(answer: string) => void} onAnswer Not called if the person closes the dialog first.
 */

/** @typedef {{answer: string} | {problem: string}} Checked */

/**
 * @param {string} selector Of a dialog with a form of the class "ask".
 * @param {Question} question
 */
export function ask(selector, { initial = "", choices = [], check = (answer) => ({ answer }), onAnswer }) {
	const dialog = openDialog(selector);
	/** @type {HTMLInputElement} */
	const input = find("input", dialog);
	const form = find(".ask", dialog);
	const complain = (/** @type {string} */ problem) => dialog.querySelector(".bad")?.replaceChildren(problem);

	async function submit(/** @type {Event} */ event) {
		event.preventDefault();
		const checked = await check(input.value.trim());
		if (!dialog.open || form.onsubmit !== submit) return;
		if ("problem" in checked) return complain(checked.problem);
		dialog.close();
		onAnswer(checked.answer);
	}

	form.onsubmit = submit;
	suggest(input, choices);
	complain("");
	input.value = initial;
	input.focus();
	input.select();
}

/**
 * @param {HTMLInputElement} input
 * @param {string[]} choices
 */
function suggest(input, choices) {
	document.querySelector("#suggestions")?.remove();
	if (!choices.length) return;
	const list = Object.assign(element("datalist"), { id: "suggestions" });
	list.append(...choices.map((choice) => new Option(choice)));
	input.after(list);
	input.setAttribute("list", list.id);
}

/**
 * Keeping the last value of a failed check takes a reason, which is the decision's comment.
 * @param {string[]} failures What those checks say. With none, nobody is asked.
 * @param {(remark: {comment?: string}) => void} then Not called if the person closes the dialog.
 */
export function withReason(failures, then) {
	if (!failures.length) return then({});
	find("#failure").textContent = failures.join(" ");
	ask("#reason", { onAnswer: (comment) => then({ comment }) });
}

/** A label is picked by its number, by a click, or by typing some of its name. */
export function askForLabel(/** @type {(label: string) => void} */ onAnswer) {
	/** @type {HTMLInputElement} */
	const input = find("#labels input");
	/** @type {HTMLButtonElement[]} */
	const choices = findAll("#labels .choices > *");
	const placeIn = (/** @type {HTMLButtonElement} */ choice) =>
		choice.value.toLowerCase().indexOf(input.value.trim().toLowerCase());

	function narrow() {
		for (const choice of choices) choice.hidden = placeIn(choice) < 0;
	}

	/** @returns {Checked} */
	function check(/** @type {string} */ typed) {
		const matches = choices.filter((choice) => !choice.hidden);
		const [best] = matches.sort((a, b) => placeIn(a) - placeIn(b) || a.value.length - b.value.length);
		return typed && best ? { answer: best.value } : { problem: "Type the start of its name." };
	}

	input.oninput = narrow;
	input.onkeydown = (event) => {
		const numbered = choices[Number(event.key) - 1];
		if (input.value || !numbered) return;
		event.preventDefault();
		numbered.click();
	};
	for (const choice of choices) choice.onclick = () => onAnswer(choice.value);
	ask("#labels", { check, onAnswer });
	narrow();
}

/** The project's label, if it has just one, so that nobody need be asked. */
export function onlyLabel() {
	/** @type {HTMLButtonElement[]} */
	const choices = findAll("#labels .choices > *");
	return choices.length === 1 ? choices[0].value : undefined;
}
