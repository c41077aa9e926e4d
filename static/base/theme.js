// Runs before the first paint, so that a chosen theme never flashes. The default follows the system.
{
	const root = document.documentElement;
	if (localStorage.theme) root.dataset.theme = localStorage.theme;
	addEventListener("click", (event) => {
		if (event.target !== document.getElementById("theme")) return;
		const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
		localStorage.theme = root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
	});
}

// The second click of a double click would replace a page that shows a secret only once.
addEventListener("click", (event) => {
	const button = event.target instanceof Element && event.target.closest("form[method=post] button");
	if (button && event.detail > 1) event.preventDefault();
});
