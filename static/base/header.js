// Closes the header's menus, and takes the sign of running work away once that has ended.
{
	const POLL_MS = 3000;

	const closeMenus = (/** @type {Event} */ event) => {
		for (const menu of document.querySelectorAll(".dropdown[open]")) {
			const isInside = event.type === "click" && event.composedPath().includes(menu);
			if (!isInside) menu.removeAttribute("open");
		}
	};
	addEventListener("click", closeMenus);
	addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(event));

	const sign = document.getElementById("running");
	const timer = setInterval(async () => {
		if (!sign?.isConnected) return clearInterval(timer);
		const reply = await fetch(sign.dataset.poll ?? "").catch(() => null);
		if (reply?.status === 204) sign.remove();
	}, POLL_MS);
}
