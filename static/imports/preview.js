// Asks for a preview of a table, so that its columns can be chosen. Other files are not sent twice.
const MOST_BYTES = 200e6;
const MOST_FILES = 200;
document.getElementById("files")?.addEventListener("change", (event) => {
	const target = /** @type {HTMLInputElement} */ (event.target);
	const files = target.files ?? [];
	const preview = /** @type {HTMLElement} */ (document.getElementById("preview"));
	preview.replaceChildren();
	target.setCustomValidity(
		files.length > MOST_FILES ? `Zip the files if there are more than ${MOST_FILES}.` : "",
	);
	if (files.length === 1 && files[0].size < MOST_BYTES && /\.(csv|tsv|xlsx)$/i.test(files[0].name)) {
		preview.dispatchEvent(new Event("table"));
	}
});
