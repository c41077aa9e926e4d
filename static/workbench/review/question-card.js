// The card of a link or an attribute. It has no edges to mend.

import { ask } from "../editor/dialogs.js";
import { callReview } from "./deck.js";
import { registerCard, stage } from "./stage.js";

/** @import { Checked } from "../editor/dialogs.js" */
/** @import { Entry } from "../editor/saver.js" */
/** @import { Card } from "./deck.js" */

/** @typedef {Card & {typeable: boolean, choices: string[], options: {request: Entry["body"], words: string}[]}} Question */

function askForValue(/** @type {Question} */ { document, span, choices }) {
	/** @returns {Promise<Checked>} With no connection it is taken as typed, and checked when it is saved. */
	async function check(/** @type {string} */ typed) {
		if (!typed) return { problem: "Type a value, or press Esc." };
		const { status, data } = await callReview("read", { document, span, value: typed });
		return status === 422 ? { problem: data.detail } : { answer: typed };
	}

	ask("#value", {
		choices,
		check,
		onAnswer: (value) => stage.decide({ action: "adjust", value }, { verb: "change", words: value }),
	});
}

registerCard("question", (/** @type {Question} */ card) => {
	stage.setMode("", "Yes");
	const options = card.options.map(({ request, words }, index) => [
		index + 1,
		stage.whenSeen(() => stage.decide(request, { verb: "change", words })),
	]);
	return {
		commands: () => ({
			...stage.remarks(),
			...Object.fromEntries(options),
			Enter: stage.whenSeen(() => stage.decide({ action: "accept" }, { verb: "accept" })),
			r: stage.whenSeen(() => stage.decide({ action: "reject" }, { verb: "reject" })),
			v: card.typeable ? () => askForValue(card) : undefined,
		}),
	};
});
