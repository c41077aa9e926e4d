// The drop zone names the chosen files. A table is previewed, so that its columns can be chosen.
const MOST_BYTES = 200e6;
const MOST_FILES = 200;

let isUnsent = false;

// Home may draw the zone after the page has loaded.
addEventListener("change", ({ target }) => {
	if (!(target instanceof HTMLInputElement && target.id === "files")) return;
	const files = [...(target.files ?? [])];
	const preview = /** @type {HTMLElement} */ (document.getElementById("preview"));
	const chosen = /** @type {HTMLElement} */ (document.getElementById("chosen-files"));
	chosen.dataset.empty ??= chosen.textContent ?? "";
	chosen.textContent = files.length > 1 ? `${files.length} files` : (files[0]?.name ?? chosen.dataset.empty);
	isUnsent = files.length > 0;
	preview.replaceChildren();
	target.setCustomValidity(
		files.length > MOST_FILES ? `Zip the files if there are more than ${MOST_FILES}.` : "",
	);
	if (files.length === 1 && files[0].size < MOST_BYTES && /\.(csv|tsv|xlsx)$/i.test(files[0].name)) {
		preview.dispatchEvent(new Event("table"));
	} else if (files.length && target.form?.hasAttribute("data-sends-itself")) {
		target.form.requestSubmit();
	}
	target.parentElement?.classList.toggle("unsent", isUnsent);
	if (!isUnsent) return;
	chosen.append(": not added yet. Press Upload.");
	if (target.validity.valid) target.form?.querySelector("button")?.focus();
});

addEventListener("submit", ({ target }) => {
	if (target instanceof HTMLFormElement && target.id === "upload") isUnsent = false;
});

// Leaving would lose the choice, so the browser asks first.
addEventListener("beforeunload", (event) => {
	if (isUnsent) event.preventDefault();
});
