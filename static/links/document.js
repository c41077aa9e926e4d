// Links and attributes on the page of a document: C connects the chosen span, and Y describes it.

import { recent } from "../workbench/document/recent.js";
import { view } from "../workbench/document/view.js";
import { ask } from "../workbench/editor/dialogs.js";
import { editor } from "../workbench/editor/editor.js";
import { bindKeys } from "../workbench/editor/keys.js";
import { DONE, quoted, tell } from "../workbench/editor/notices.js";
import { element, find } from "../workbench/editor/page.js";
import { extentOf } from "../workbench/editor/passage.js";
import { saver } from "../workbench/editor/saver.js";
import { drawArcs } from "./arcs.js";
import { connections } from "./connections.js";
import { offer } from "./numbered.js";

/** @import { Mark } from "../workbench/document/marks.js" */
/** @import { About, Entry } from "../workbench/editor/saver.js" */
/** @import { Connection } from "./connections.js" */
/** @import { Offer } from "./numbered.js" */
/** @typedef {{source: Mark, target: Mark, kind: string, link?: Connection}} Pair With the link that joins it. */

const wordsOf = (/** @type {Mark} */ { parts }) => view.text.passage.quote(parts);
const isLive = (/** @type {Mark} */ { version, status }) => Boolean(version) && status !== "rejected";
const waits = (/** @type {Connection | undefined} */ one) => one?.status === "needs_review";
const named = (/** @type {Pair} */ { source, target, kind }) =>
	`${quoted(wordsOf(source))} ${kind} → ${quoted(wordsOf(target))}`;

/** The links that have both their ends in this section. */
function shownLinks() {
	const live = new Map(view.marks.filter(isLive).map((mark) => [mark.id, mark]));
	return connections().flatMap((link) => {
		const [source, target] = [live.get(link.source), link.target && live.get(link.target)];
		return source && target ? { link, source, target, kind: link.kind } : [];
	});
}

function attributesOf(/** @type {Mark | undefined} */ mark) {
	return connections().filter(({ source, target }) => !target && source === mark?.id);
}

function draw() {
	const links = shownLinks();
	const arcs = links.map(({ link, source, target, kind }) => {
		const isChosen = [source.id, target.id].includes(view.chosen?.id);
		return { from: source.parts[0], to: target.parts[0], kind, status: link.status, isChosen };
	});
	drawArcs(view.text, arcs);
	find("#link-list").replaceChildren(...links.map(listed));
	find("#described").textContent = attributesOf(view.chosen)
		.map((one) => `${one.kind}: ${inWords(one.value)}${standingOf(one)}`)
		.join("; ");
}

function inWords(/** @type {Connection["value"]} */ value) {
	return typeof value === "boolean" ? (value ? "yes" : "no") : (value ?? "not set");
}

function standingOf(/** @type {Connection} */ one) {
	if (one.answered) return " (you have answered, and it waits for another reviewer)";
	return waits(one) ? ", proposed" : "";
}

function listed(/** @type {Pair & {link: Connection}} */ pair) {
	const item = element("li", {});
	item.append(element("span", { text: named(pair) + standingOf(pair.link) }));
	if (!view.setup.editable || pair.link.answered) return item;
	for (const joined of waits(pair.link) ? [true, false] : [false]) {
		const button = element("button", { className: "quiet", text: joined ? "✓" : "✕" });
		button.ariaLabel = button.title = `${joined ? "Verify" : "Remove"} the link ${named(pair)}`;
		button.onclick = () => saveLink(pair, joined);
		item.append(button);
	}
	return item;
}

/**
 * @param {Entry["body"]} body
 * @param {Omit<About, "document">} about
 * @param {string} words
 */
function save(body, about, words) {
	const url = `${view.address}links/decision/`;
	saver.add({ url, body, about: { document: view.setup.document, ...about } }, words);
	view.update();
}

/**
 * @param {Pair} pair
 * @param {boolean} joined
 * @param {Connection} [replaced] A link that the server has.
 */
function saveLink({ source, target, kind, link }, joined, replaced) {
	const ends = { source: recent.idOf(source.id), target: recent.idOf(target.id) };
	const about = {
		verb: joined ? "link" : "unlink",
		parts: target.parts,
		verifies: joined && !(replaced ?? link)?.needsTwo ? [source.id, target.id] : [],
		replaces: replaced && { source: replaced.source, target: replaced.target },
	};
	const body = { action: "link", ...ends, kind, joined, instead_of: replaced?.id };
	save(body, about, `${wordsOf(source)} → ${wordsOf(target)}`);
}

/** The spans that the chosen one could be linked with: those that it is, and then the nearest. */
function offerPartners(/** @type {Mark} */ chosen) {
	const [start, end] = extentOf(chosen.parts);
	const own = shownLinks().filter(({ source, target }) => [source.id, target.id].includes(chosen.id));
	const offers = view.marks
		.filter((other) => isLive(other) && other.id !== chosen.id)
		.flatMap((other) => [
			{ other, source: chosen, target: other },
			{ other, source: other, target: chosen },
		])
		.flatMap(({ other, source, target }) =>
			(view.contents.connections?.kinds ?? [])
				.filter(({ sources, targets }) => sources.includes(source.label) && targets.includes(target.label))
				.map(({ name: kind }) => {
					const alike = own.filter((pair) => pair.kind === kind);
					const same = alike.find((pair) => pair.source.id === source.id && pair.target.id === target.id);
					const gap = Math.max(extentOf(other.parts)[0] - end, start - extentOf(other.parts)[1]);
					return { gap: same ? -Infinity : gap, ...offerOf(same ?? { source, target, kind }, alike[0]) };
				}),
		);
	if (!offers.length) return tell(`Nothing here can be linked with a ${chosen.label}.`);
	const help = "With Shift, a new link takes the place of the one that is there.";
	offer(
		`Link ${quoted(wordsOf(chosen))}`,
		offers.toSorted((a, b) => a.gap - b.gap || 0),
		help,
	);
}

/**
 * @param {Pair} pair
 * @param {Pair | undefined} rival A link of its kind that the chosen span has.
 * @returns {Offer}
 */
function offerOf(pair, rival) {
	if (pair.link) {
		const joined = waits(pair.link);
		return { text: `${joined ? "Verify" : "Remove"}: ${named(pair)}`, take: () => saveLink(pair, joined) };
	}
	const take = (/** @type {boolean} */ replacing) => {
		const isStored = Boolean(rival?.link?.id);
		if (replacing && rival && !isStored) saveLink(rival, false);
		saveLink(pair, true, replacing && isStored ? rival?.link : undefined);
	};
	return { text: named(pair), take };
}

function offerAttributes(/** @type {Mark} */ chosen) {
	const given = attributesOf(chosen);
	const offers = (view.contents.connections?.attributes ?? [])
		.filter(({ label }) => label === chosen.label)
		.map(({ name, kind, choices }) => {
			const now = given.find((one) => one.kind === name);
			const set = (/** @type {boolean | string} */ value) => {
				const verifies = value === "" || now?.needsTwo ? [] : [chosen.id];
				const body = { action: "describe", source: recent.idOf(chosen.id), values: { [name]: value } };
				save(body, { verb: "describe", parts: chosen.parts, verifies }, wordsOf(chosen));
			};
			const listedChoices = [...choices, ""].map((choice) => ({
				text: choice || "Not set",
				take: () => set(choice),
			}));
			const take = () => {
				if (kind === "yes_no") set(now?.value !== true);
				else if (kind === "choice") offer(name, listedChoices);
				else ask("#attribute", { initial: `${now?.value ?? ""}`, onAnswer: set });
			};
			return { text: `${name}: ${inWords(now?.value)}`, take };
		});
	if (offers.length) offer(`Attributes of ${quoted(wordsOf(chosen))}`, offers);
	else tell(`${chosen.label} has no attributes.`);
}

function withChosen(/** @type {(chosen: Mark) => void} */ command) {
	return () => {
		if (view.holdsBack({ selection: true })) return;
		if (view.chosen && isLive(view.chosen)) command(view.chosen);
		else tell("Choose a highlight first.");
	};
}

Object.assign(DONE, { link: "Linked", unlink: "Unlinked", describe: "Described" });
bindKeys(() =>
	view.setup.editable && !view.isLoading
		? { c: withChosen(offerPartners), y: withChosen(offerAttributes) }
		: {},
);
editor.laidOut.listen(draw);
editor.changed.listen(draw);
