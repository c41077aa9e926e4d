// Tells the person what became of their decisions: the last one, those on their way, and those not saved.

import { bindKeys, pressed } from "./keys.js";
import { element, find, findAll, session, showOnly } from "./page.js";
import { saver } from "./saver.js";

/** @import { About, Entry, Refusal } from "./saver.js" */

/** @type {Record<string, string>} How the bar reports each verb. A module with verbs of its own adds them. */
export const DONE = {
	accept: "Accepted",
	add: "Added",
	change: "Saved",
	"comment on": "Commented on",
	"mark as read": "Marked as read",
	merge: "Merged",
	refer: "Referred",
	reject: "Rejected",
	reopen: "Reopened",
	skip: "Skipped",
	split: "Split",
};
const LONGEST_QUOTE = 80;

const notices = find("#notices");
const told = find("#told p");
const lastLine = find("#last");
/** @type {HTMLAnchorElement} */
const everywhere = find("#everywhere");

/** @type {Map<Refusal, HTMLElement>} */
const shownRefusals = new Map();
/** @type {Entry | undefined} The decision that the bar reports. */
let last;

/** Where a decision's span or document can be seen. */
export function addressOf(/** @type {About} */ { document, span, item, parts }) {
	const page = `${session.projectAddress}documents/${document}/`;
	if (item && item < 0) return `${session.projectAddress}review/?document=${document}&field=`;
	if (span) return `${page}?span=${span}`;
	if (parts) return `${page}?at=${parts[0][0]}`;
	return item ? `${page}?item=${item}` : page;
}

function linkTo(/** @type {About} */ about) {
	return Object.assign(element("a", { text: "Show it" }), { href: addressOf(about) });
}

export function quoted(/** @type {string} */ words) {
	const letters = [...words];
	return `“${letters.length > LONGEST_QUOTE ? `${letters.slice(0, LONGEST_QUOTE).join("")}…` : words}”`;
}

/** An element that holds a decision's words as soon as they are known. */
function nameOf(/** @type {Entry} */ entry) {
	if (entry.about.inBulk) return "";
	const name = element("bdi", { text: entry.about.parts ? "some words" : "an item" });
	saver.wordsOf(entry).then((words) => {
		if (words) name.textContent = quoted(words);
	});
	return name;
}

/**
 * Says something in passing. The next key clears it.
 * @param {string} message
 * @param {About} [about] What to offer a link to.
 */
export function tell(message, about) {
	told.replaceChildren(...(message ? [message] : []), ...(about ? [" ", linkTo(about)] : []));
}

/**
 * Says something that stays until the person dismisses it.
 * @param {(string | Node)[]} message
 * @param {() => void} [onDismiss]
 */
export function warn(message, onDismiss) {
	const notice = element("div", { className: "notice warning" });
	const words = element("p");
	const dismiss = element("button", { className: "quiet", text: "Dismiss" });
	words.append(...message);
	dismiss.onclick = () => {
		notice.remove();
		onDismiss?.();
		findAll("#notices button, .passage, #paper").at(-1)?.focus({ preventScroll: true });
	};
	notice.append(words, dismiss);
	notices.append(notice);
	return notice;
}

function warnOf(/** @type {Refusal} */ refusal) {
	const { about, body, why } = refusal;
	const typed = body.comment || body.value;
	const message = [
		`Not saved: ${body.of ? "undo " : ""}${about.verb} `,
		nameOf(refusal),
		`. ${why} `,
		typed ? `You typed “${typed}”. ` : "",
		about.document ? linkTo(about) : "",
	];
	return warn(message, () => saver.dismiss(refusal));
}

function showProgress() {
	const { pending, refusals, trouble } = saver;
	for (const [refusal, notice] of shownRefusals) {
		if (refusals.includes(refusal)) continue;
		notice.remove();
		shownRefusals.delete(refusal);
	}
	for (const refusal of refusals) {
		if (!shownRefusals.has(refusal)) shownRefusals.set(refusal, warnOf(refusal));
	}
	const counts = [
		pending.length && `${pending.length} unsaved`,
		refusals.length && `${refusals.length} not saved`,
	];
	const saving = find("#saving");
	saving.textContent = counts.filter(Boolean).join(", ") || "All saved";
	saving.className = refusals.length ? "badge error" : "muted";
	showOnly("#trouble", trouble);
}

/**
 * @param {Entry} entry
 * @param {string} outcome
 */
function report(entry, outcome) {
	last = entry;
	lastLine.replaceChildren(`${outcome} `, nameOf(entry));
	everywhere.hidden = true;
}

saver.changed.listen(showProgress);
saver.added.listen((entry) => {
	const { verb } = entry.about;
	report(entry, entry.body.of ? `Undoing: ${verb}` : (DONE[verb] ?? "Saved"));
});
saver.saved.listen(({ entry, reply }) => {
	if (entry !== last) return;
	if (entry.body.of) report(entry, `Undone: ${entry.about.verb}`);
	if (reply.notice) tell(reply.notice);
	if (!reply.everywhere) return;
	everywhere.href = reply.everywhere + location.search;
	everywhere.hidden = false;
});
saver.failed.listen((entry) => {
	if (entry === last) report(entry, `Not saved: ${entry.body.of ? "undo " : ""}${entry.about.verb}`);
});
pressed.listen(() => tell(""));
bindKeys(() => ({ w: everywhere.hidden ? undefined : () => everywhere.click() }));
