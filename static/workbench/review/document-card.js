// The card of a whole document, which is read on its own page.

import { registerCard, stage } from "./stage.js";

registerCard("document", () => {
	stage.setMode("opening", "Open");
	return { commands: () => ({ Enter: stage.whenSeen(() => stage.openDocument()) }) };
});
