// Links and attributes on the page of a document: C connects the chosen span, and Y describes it.

import { view } from "../workbench/document/view.js";
import { ask } from "../workbench/editor/dialogs.js";
import { editor } from "../workbench/editor/editor.js";
import { bindKeys } from "../workbench/editor/keys.js";
import { DONE, quoted, tell } from "../workbench/editor/notices.js";
import { element, find } from "../workbench/editor/page.js";
import { extentOf } from "../workbench/editor/passage.js";
import { request } from "../workbench/editor/requests.js";
import { saver } from "../workbench/editor/saver.js";
import { drawArcs } from "./arcs.js";
import { offer } from "./numbered.js";

/** @import { Mark } from "../workbench/document/marks.js" */
/** @import { Offer } from "./numbered.js" */
/** @typedef {{id: number, source: number, target: number, kind: string, status: string}} Link */
/** @typedef {{source: Mark, target: Mark, kind: string}} Pair */
/** @typedef {{label: string, name: string, kind: string, choices: string[]}} Attribute */

/**
 * @type {{links: Link[], kinds: {name: string, sources: string[], targets: string[]}[],
 *   attributes: Attribute[], values: Record<string, Record<string, boolean | string>>}}
 */
let known = { links: [], kinds: [], attributes: [], values: {} };
let latestAsking = 0;

const wordsOf = (/** @type {Mark} */ { parts }) => view.text.passage.quote(parts);
const isLive = (/** @type {Mark} */ { id, status }) => typeof id === "number" && status !== "rejected";
const named = (/** @type {Pair} */ { source, target, kind }) =>
	`${quoted(wordsOf(source))} ${kind} → ${quoted(wordsOf(target))}`;

async function refresh() {
	const asking = ++latestAsking;
	const { status, data } = await request(`${view.address}links/`);
	if (status !== 200 || asking !== latestAsking) return;
	known = data;
	const paper = find("#paper");
	paper.classList.toggle("linked", known.kinds.length > 0);
	view.update();
	draw();
}

/** The links that have both their ends in this section. */
function shownLinks() {
	return known.links.flatMap((link) => {
		const [source, target] = [view.markOf(link.source), view.markOf(link.target)];
		return source && target && isLive(source) && isLive(target)
			? { link, source, target, kind: link.kind }
			: [];
	});
}

function draw() {
	const links = shownLinks();
	const arcs = links.map(({ link, source, target, kind }) => {
		const isChosen = [source.id, target.id].includes(view.chosen?.id);
		return { from: source.parts[0], to: target.parts[0], kind, status: link.status, isChosen };
	});
	drawArcs(view.text, arcs);
	find("#link-list").replaceChildren(...links.map(listed));
	const values = Object.entries(known.values[`${view.chosen?.id}`] ?? {});
	find("#described").textContent = values.map(([name, value]) => `${name}: ${inWords(value)}`).join("; ");
}

function inWords(/** @type {boolean | string | undefined} */ value) {
	return typeof value === "boolean" ? (value ? "yes" : "no") : (value ?? "not set");
}

function listed(/** @type {Pair & {link: Link}} */ pair) {
	const waits = pair.link.status === "needs_review";
	const item = element("li", {});
	item.append(element("span", { text: named(pair) + (waits ? ", proposed" : "") }));
	for (const joined of view.setup.editable ? (waits ? [true, false] : [false]) : []) {
		const button = element("button", { className: "quiet", text: joined ? "✓" : "✕" });
		button.ariaLabel = button.title = `${joined ? "Verify" : "Remove"} the link ${named(pair)}`;
		button.onclick = () => saveLink(pair, joined);
		item.append(button);
	}
	return item;
}

/**
 * @param {Record<string, unknown> & {action: string}} body
 * @param {string} verb
 * @param {Mark} mark
 * @param {string} words
 */
function save(body, verb, mark, words) {
	const about = { verb, document: view.setup.document, parts: mark.parts };
	saver.add({ url: `${view.address}links/decision/`, body, about }, words);
}

/**
 * @param {Pair} pair
 * @param {boolean} joined
 * @param {Link} [replaced]
 */
function saveLink({ source, target, kind }, joined, replaced) {
	const body = {
		action: "link",
		source: source.id,
		target: target.id,
		kind,
		joined,
		instead_of: replaced?.id,
	};
	save(body, joined ? "link" : "unlink", target, `${wordsOf(source)} → ${wordsOf(target)}`);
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
			known.kinds
				.filter(({ sources, targets }) => sources.includes(source.label) && targets.includes(target.label))
				.map(({ name: kind }) => {
					const pair = { source, target, kind };
					const same = own.find(
						(x) => x.source.id === source.id && x.target.id === target.id && x.kind === kind,
					);
					const gap = Math.max(extentOf(other.parts)[0] - end, start - extentOf(other.parts)[1]);
					return {
						gap: same ? -Infinity : gap,
						...offerOf(pair, same?.link, own.find((x) => x.kind === kind)?.link),
					};
				}),
		);
	if (!offers.length) return tell(`No span here can be linked with a ${chosen.label}.`);
	const help = "With Shift, a new link takes the place of the one that is there.";
	offer(
		`Link ${quoted(wordsOf(chosen))}`,
		offers.toSorted((a, b) => a.gap - b.gap || 0),
		help,
	);
}

/**
 * @param {Pair} pair
 * @param {Link | undefined} same The link that joins them already.
 * @param {Link | undefined} rival One of its kind that the chosen span has.
 * @returns {Offer}
 */
function offerOf(pair, same, rival) {
	if (!same) return { text: named(pair), take: (shift) => saveLink(pair, true, shift ? rival : undefined) };
	const waits = same.status === "needs_review";
	return { text: `${waits ? "Verify" : "Remove"}: ${named(pair)}`, take: () => saveLink(pair, waits) };
}

function offerAttributes(/** @type {Mark} */ chosen) {
	const values = known.values[`${chosen.id}`] ?? {};
	const offers = known.attributes
		.filter(({ label }) => label === chosen.label)
		.map(({ name, kind, choices }) => {
			const set = (/** @type {boolean | string} */ value) =>
				save(
					{ action: "describe", source: chosen.id, values: { [name]: value } },
					"describe",
					chosen,
					wordsOf(chosen),
				);
			const listedChoices = [...choices, ""].map((choice) => ({
				text: choice || "Not set",
				take: () => set(choice),
			}));
			const take = () => {
				if (kind === "yes_no") set(values[name] !== true);
				else if (kind === "choice" && choices.length < 9) offer(name, listedChoices);
				else ask("#attribute", { initial: `${values[name] ?? ""}`, onAnswer: set });
			};
			return { text: `${name}: ${inWords(values[name])}`, take };
		});
	if (offers.length) offer(`Attributes of ${quoted(wordsOf(chosen))}`, offers);
	else tell(`${chosen.label} has no attributes.`);
}

function withChosen(/** @type {(chosen: Mark) => void} */ command) {
	return () => {
		if (view.hasUnsavedEdit) tell("Press Enter to save your change, or Esc to drop it.");
		else if (view.chosen && isLive(view.chosen)) command(view.chosen);
		else tell("Choose a span first.");
	};
}

Object.assign(DONE, { link: "Linked", unlink: "Unlinked", describe: "Described" });
bindKeys(() =>
	view.setup.editable && !view.isLoading
		? { c: withChosen(offerPartners), y: withChosen(offerAttributes) }
		: {},
);
view.shown.listen(refresh);
saver.saved.listen(refresh);
editor.laidOut.listen(draw);
editor.changed.listen(draw);
