// The review page. Each kind of card comes with a module of its own: see templates/workbench/review.html.

import { whenReady } from "../editor/page.js";
import { saver } from "../editor/saver.js";
import { stage } from "./stage.js";

whenReady(() => {
	stage.start();
	saver.start();
});
