// The review page.

import { whenReady } from "../editor/page.js";
import { saver } from "../editor/saver.js";
import "./document-card.js";
import "./question-card.js";
import "./span-card.js";
import { stage } from "./stage.js";

whenReady(() => {
	stage.start();
	saver.start();
});
