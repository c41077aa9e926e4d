// Lets the review page show records.

import { DONE } from "../editor/notices.js";
import { deck } from "../review/deck.js";
import { registerCard, stage } from "../review/stage.js";
import { isUndo, onKey, undo } from "./keyboard.js";
import { Screen } from "./screen.js";

/** @import { Card } from "../review/deck.js" */
/** @import { RecordData } from "./record.js" */

const PREPARE_AFTER_MS = 50; // The card that has just come up is painted first.

/** @type {WeakMap<Card, Screen>} A record that is undone comes back with its edits. */
const screens = new WeakMap();

function screenOf(/** @type {Card | undefined} */ card) {
	if (card?.kind === "record" && !screens.has(card))
		screens.set(card, new Screen(/** @type {RecordData} */ (card)));
	return card && screens.get(card);
}

DONE.approve = "Approved";
registerCard("record", (card) => /** @type {Screen} */ (screenOf(card)).open());
deck.changed.listen(() => setTimeout(() => deck.cards.forEach(screenOf), PREPARE_AFTER_MS));
addEventListener(
	"keydown",
	(event) => {
		if (document.querySelector("dialog[open]")) return;
		const screen = screenOf(stage.card);
		if (isUndo(event) && !screen?.search ? undo(event) : screen && onKey(screen, event))
			event.preventDefault();
		if (screen) event.stopPropagation();
	},
	{ capture: true },
);
addEventListener("close", () => screenOf(stage.card)?.focus(), { capture: true });
