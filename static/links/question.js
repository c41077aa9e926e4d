// The page that asks about a link: a key presses the button that names it.

const TIME_TO_SEE_MS = 150;
const shownAt = performance.now();

addEventListener("keydown", (event) => {
	const { key, repeat, altKey, ctrlKey, metaKey, target } = event;
	const isOwn = key === "Enter" && target instanceof Element && target.closest("a, button");
	if (!key || repeat || altKey || ctrlKey || metaKey || isOwn) return;
	if (key.length === 1 && localStorage.getItem("noShortcuts") === "true") return;
	const name = key.length === 1 ? key.toLowerCase() : key;
	const button = document.querySelector(`[data-keys~="${CSS.escape(name)}"]`);
	if (button instanceof HTMLElement && performance.now() - shownAt > TIME_TO_SEE_MS) button.click();
});
