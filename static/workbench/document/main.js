// The page of one document.

import { session, whenReady } from "../editor/page.js";
import { saver } from "../editor/saver.js";
import "./commands.js";
import { view } from "./view.js";

// A document that was opened from the queue leads back to it.
view.read.listen(({ item }) => {
	if (item && item === view.setup.item) location.assign(`${session.projectAddress}review/`);
});

whenReady(() => {
	view.start();
	if (view.setup.editable) saver.start();
});
