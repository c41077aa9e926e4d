// The annotation stream: one key says that a document is right as shown, and the next is already there.

import { fetchDocument } from "../workbench/document/fetching.js";
import { view } from "../workbench/document/view.js";
import { bindKeys, pressed } from "../workbench/editor/keys.js";
import { DONE, tell } from "../workbench/editor/notices.js";
import { find, session } from "../workbench/editor/page.js";
import { saver } from "../workbench/editor/saver.js";

/** @import { Fetched } from "../workbench/document/fetching.js" */
/** @import { Press } from "../workbench/editor/keys.js" */

const ADDRESS = `${session.projectAddress}annotate/`;
const AHEAD = 2;
const TIME_TO_SEE_MS = 150;
const MOST_REMEMBERED = 150;

const state = {
	/** @type {Fetched[]} */
	ahead: [],
	/** @type {number[]} The documents that this page has had, which the server must not deal to it again. */
	seen: [view.setup.document],
	/** @type {Promise<void> | undefined} */
	fetching: undefined,
	shownAt: performance.now(),
	keystrokes: 0,
	finished: 0,
};

async function fetchAhead() {
	while (state.ahead.length < AHEAD) {
		const fetched = await fetchDocument(`${ADDRESS}?besides=${state.seen.slice(-MOST_REMEMBERED)}`);
		if (!fetched) return;
		state.seen.push(fetched.setup.document);
		state.ahead.push({ ...fetched, address: ADDRESS });
	}
}

function topUp() {
	state.fetching ??= fetchAhead().finally(() => {
		state.fetching = undefined;
	});
	return state.fetching;
}

async function showNext() {
	if (!state.ahead.length) {
		view.isLoading = true;
		await topUp();
		view.isLoading = false;
	}
	const next = state.ahead.shift();
	if (next) {
		view.show(next);
		view.refresh(); // It may have gained suggestions while it waited.
	} else if (saver.trouble) {
		tell("The next document will come when the server answers again. Press S then.");
	} else {
		leaveOnceSaved();
	}
}

/** The page that says that nothing is left has no saver. */
function leaveOnceSaved() {
	const leave = () => {
		if (!saver.pending.length && !saver.refusals.length) {
			location.assign(`${ADDRESS}?besides=${state.seen.slice(-MOST_REMEMBERED)}`);
		}
	};
	saver.changed.listen(leave);
	leave();
}

/** @param {() => void} action */
function whenSeen(action) {
	return (/** @type {Press} */ { repeat }) => {
		if (view.holdsBack({ selection: true })) return;
		if (!repeat && performance.now() - state.shownAt > TIME_TO_SEE_MS) action();
	};
}

function confirm() {
	const { document, name } = view.setup;
	const shown = view.marks
		.filter(({ status }) => status !== "rejected" && status !== "candidate")
		.map(({ parts, label }) => ({ parts, label }));
	const effort = {
		keystrokes: state.keystrokes,
		time_spent_ms: Math.round(performance.now() - state.shownAt),
	};
	const body = { action: "confirm", shown, ...effort };
	saver.add({ url: `${view.address}decision/`, body, about: { verb: "finish", document } }, name);
	count(1);
	showNext();
}

function count(/** @type {number} */ change) {
	state.finished += change;
	find("#finished").textContent = `${Math.max(state.finished, 0)}`;
}

DONE.finish = "Finished";
pressed.listen(() => state.keystrokes++);
view.shown.listen(() => {
	state.shownAt = performance.now();
	state.keystrokes = 0;
	topUp();
});
saver.added.listen(({ body, about }) => {
	if (!body.of || about.verb !== "finish" || about.document === view.setup.document) return;
	count(-1);
	// The document on show is about to give way to the one that is undone, and must come again.
	state.seen = state.seen.filter((document) => document !== view.setup.document);
});
bindKeys(() =>
	view.isLoading ? {} : { " ": whenSeen(confirm), f: whenSeen(confirm), s: whenSeen(showNext) },
);
