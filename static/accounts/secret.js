{
	const field = /** @type {HTMLInputElement} */ (document.getElementById("secret"));
	const button = /** @type {HTMLElement} */ (document.getElementById("copy"));
	field.onfocus = () => field.select();
	field.focus();
	button.onclick = async () => {
		field.select();
		try {
			await navigator.clipboard.writeText(field.value);
			button.textContent = "Copied";
		} catch {
			// There is no clipboard API over plain http, except on localhost.
			button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
		}
	};
}
