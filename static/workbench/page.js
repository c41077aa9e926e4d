// The page's elements and settings, and its dialogs.

export const $ = (selector, within = document) => within.querySelector(selector);
export const all = (selector) => [...document.querySelectorAll(selector)];
export const only = (group, id) => all(`${group} > *`).forEach((node) => (node.hidden = node.id !== id));
export const setup = JSON.parse($("#setup").textContent);
export const offerEverywhere = (href) => Object.assign($("#everywhere"), { href, hidden: !href });

export function element(tag, className, textContent, box, data) {
	const node = Object.assign(document.createElement(tag), { className, textContent });
	for (const side in box) node.style[side] = `${box[side]}px`;
	Object.assign(node.dataset, data);
	return node;
}

// `submit` gives the reason that the answer will not do, if there is one.
export function ask(id, initial, submit) {
	const dialog = $(id);
	const input = $("input", dialog);
	const complain = (problem) => $(".bad", dialog)?.replaceChildren(problem);
	input.value = initial;
	complain("");
	$(".ask", dialog).onsubmit = async (event) => {
		event.preventDefault();
		const problem = await submit(input.value.trim());
		if (problem) complain(problem);
		else dialog.close();
	};
	dialog.showModal();
	input.focus();
	input.select();
}

export function pickLabel(pick) {
	const input = $("#labels input");
	const buttons = all(".choices > *");
	const find = (button) => button.value.toLowerCase().indexOf(input.value.toLowerCase());
	input.oninput = () => buttons.forEach((button) => (button.hidden = find(button) < 0));
	input.onkeydown = ({ key }) => {
		if (input.value || !buttons[key - 1]) return;
		buttons[key - 1].click();
		return false;
	};
	for (const button of buttons) button.onclick = () => pick(button.value);
	ask("#labels", "", (typed) => {
		const [best] = buttons.filter((b) => !b.hidden).sort((a, b) => find(a) - find(b) || a.value.length - b.value.length);
		if (typed && best) pick(best.value);
		else return "Type the start of a label's name.";
	});
	input.oninput();
}
