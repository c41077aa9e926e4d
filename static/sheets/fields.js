// A document's fields beside its text. They follow its spans, and a click chooses one.

import { view } from "../workbench/document/view.js";
import { editor } from "../workbench/editor/editor.js";
import { around, find } from "../workbench/editor/page.js";
import { request } from "../workbench/editor/requests.js";
import { saver } from "../workbench/editor/saver.js";

let latestAsking = 0;

async function refresh() {
	const asking = ++latestAsking;
	const { status, data } = await request(`${view.address}fields/`);
	if (status === 200 && asking === latestAsking) find("#fields").innerHTML = data.html;
}

addEventListener("click", (event) => {
	const link = around(event, "#fields a");
	const mark =
		link && view.markOf(new URL(link.getAttribute("href") ?? "", location.href).searchParams.get("span"));
	if (!mark || editor.draft?.edited) return;
	event.preventDefault();
	view.goTo(mark);
	view.text.element.focus({ preventScroll: true });
});
addEventListener("click", (event) => {
	const button = around(event, "#fields [data-none]");
	if (!button) return;
	const span = Number(new URL(button.dataset.none ?? "", location.href).searchParams.get("span"));
	const about = { verb: "accept", document: view.setup.document, span };
	saver.add({ url: `${view.address}decision/`, body: { action: "accept", span }, about }, button.title);
});
view.shown.listen(refresh);
saver.saved.listen(refresh);
