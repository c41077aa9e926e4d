// The items in the page. A decision shows the next at once, and is saved behind it.

import { $, all, setup } from "./page.js";
import { createSaver, post, remove } from "./saver.js";

const parse = (html) => [...new Range().createContextualFragment(html.join("")).children];

export function createDeck(page) {
	const base = `/projects/${setup.slug}/review/`;
	const decided = new Map(); // A key, and the card that it took away.
	const spans = new Map(); // The latest that is known of each.
	const cards = [];
	const call = (path, body) => post(`${base}${path}/${location.search}`, body);
	const saver = createSaver(onSaved, onRefused);
	const { done } = saver;
	const deck = { cards, done, decide, undo, neighbours, refill, call, left: setup.left };
	let asking, again, turn, touched;

	const unsaved = () => saver.pending.filter((e) => e.url.startsWith(base) && e.body.action !== "comment").map((e) => e.body.item);

	function learn(span) {
		if (!(spans.get(span.id)?.version > span.version)) spans.set(span.id, span);
	}

	function neighbours({ card, holds }) {
		return [...spans.values()].filter((span) => span.document === card.document && span.id !== card.span && !span.gone && holds(span));
	}

	function take(nodes, front) {
		for (const node of nodes) {
			const card = { ...JSON.parse(node.dataset.card), node };
			card.neighbours?.forEach(learn);
			// A merge, saved or not, may have taken its span.
			if (spans.get(card.span)?.version > card.version) continue;
			if (unsaved().includes(card.id) || saver.pending.some((e) => e.body.others?.[card.span])) continue;
			const held = cards.find(({ id }) => id === card.id);
			if (held) held.version ??= card.version;
			else cards[front ? "unshift" : "push"](card);
		}
	}

	function decide(body) {
		const card = cards[0];
		const entry = saver.add(`${base}decision/`, { item: card.id, version: card.version, ...body });
		if (body.action === "comment") return;
		turn = entry;
		decided.set(entry.key, card);
		decided.delete(done.at(-50)?.[0]);
		remove(cards, (other) => other === card || other.span in (body.others ?? {}));
		if (!["skip", "refer"].includes(body.action)) deck.left--;
		page.show();
		if (cards.length < 6) refill();
		return entry;
	}

	function undo() {
		const [of, item] = done.pop();
		turn = saver.add(`${base}decision/`, { action: "undo", item, of });
		remove(cards, ({ id }) => id === item);
		// Its new version is not known until the undo is saved. After a reload, neither is the card.
		if (decided.has(of)) cards.unshift(Object.assign(decided.get(of), { version: null }));
		page.show();
	}

	function onSaved(entry, reply) {
		if (!entry.url.startsWith(base)) return;
		reply.spans.forEach(learn);
		take(parse(reply.cards ?? []), true);
		if (!saver.pending.length) deck.left = reply.left;
		page.saved(entry, reply);
		page.show();
		if (!saver.pending.length && !cards.length) refill();
	}

	function onRefused({ key, body }, message) {
		page.refused(decided.get(key), body.action, message);
		if (body.action === "undo") remove(cards, ({ id }) => id === body.item);
		page.show();
		refill();
	}

	// Also renews the leases, and hears of items that were lost to someone else.
	async function refill() {
		if (asking) return (again = true);
		asking = true;
		again = false;
		const [asked, waiting] = [turn, unsaved()];
		const held = cards.map(({ id }) => id).filter((id) => !waiting.includes(id));
		const { status, data } = await call("more", { held, unsaved: waiting });
		if (status === 200) {
			setup.until = data.until ?? setup.until;
			// What was lost may only be what this page has decided since it asked.
			if (asked === turn) {
				if (cards[0]?.id in data.lost) page.lost(cards[0], data.lost[cards[0].id]);
				remove(cards, ({ id }) => id in data.lost);
				if (!waiting.length) deck.left = data.left;
			}
			take(parse(data.cards));
			page.show(waiting.length || asked !== turn ? null : data.idle);
		}
		if (status !== 200 || saver.trouble) await saver.recover();
		asking = false;
		if (again) refill();
	}

	// A page that nobody touches stops asking, so that its leases and its sign-in run out.
	const tick = (seconds) => !document.hidden && Date.now() - touched < seconds * 1000 && refill();

	take(all("#stage .item"));
	take([...$("#ahead").content.children]);
	setInterval(() => (!cards.length || saver.trouble) && tick(600), 2500);
	setInterval(() => tick(setup.lease / 2), Math.min(setup.lease / 3, 30) * 1000);
	for (const type of ["load", "keydown", "pointermove", "focus"]) {
		addEventListener(type, () => {
			const away = Date.now() - touched > 30000;
			touched = Date.now();
			if (away) refill();
		});
	}
	addEventListener("pagehide", () => {
		const held = cards.filter((card) => !card.opened).map(({ id }) => id);
		if (held.length) call("release", { held, until: setup.until });
	});
	addEventListener("pageshow", (event) => (event.persisted ? location.reload() : refill()));
	return deck;
}
