// A bulk decision is made by a form, and takes its turn among the decisions that U undoes.

import { saver } from "./editor/saver.js";

addEventListener("submit", ({ target }) => {
	if (!(target instanceof HTMLFormElement)) return;
	const { verb, undoes } = target.dataset;
	if (verb) saver.remember(`${new FormData(target).get("key")}`, { verb, document: 0, inBulk: true });
	if (undoes) saver.forget(undoes);
});
