// A span as the reviewer is editing it. Offsets are the document's code points, and never come from the DOM.

const same = (a, b) => `${a}` === `${b}`;
export const nearest = (places, to) => places.toSorted((a, b) => Math.abs(a - to) - Math.abs(b - to));

export class Draft {
	constructor(card) {
		this.card = card;
		[this.from, this.to] = card.shown;
		this.load(card.passage);
		this.reset();
	}

	load(passage) {
		Object.assign(this, passage, { letters: [...passage.text] });
		this.limit = this.offset + this.letters.length;
		const inside = new Set(passage.inside);
		this.graphemes = [...this.letters, ""].map((_, i) => this.offset + i).filter((at) => !inside.has(at));
	}

	// `edges` holds the start and end of each part in turn, so an odd index is an end.
	reset() {
		this.place(this.card.parts);
		this.label = this.card.label;
		this.active = this.card.active;
		this.other = null;
	}

	place(parts) {
		this.edges = parts.flat();
		this.active = Math.min(this.active, this.edges.length - 1);
		this.value = this.cut = this.hints = undefined;
	}

	get parts() {
		return this.edges.flatMap((edge, i) => (i % 2 ? [[this.edges[i - 1], edge]] : []));
	}

	get moved() {
		return !same(this.edges, this.card.parts) || this.label !== this.card.label;
	}

	get verdict() {
		const { parts, label, value } = this;
		return this.moved ? { action: "adjust", parts, label, value } : { action: "accept", value };
	}

	get edited() {
		return this.moved || this.value !== undefined;
	}

	holds = ({ parts }) => parts[0][0] >= this.offset && parts.at(-1)[1] <= this.limit;
	wordAt = (at) => this.words.find(([start, end]) => start <= at && at <= end);
	slice = (start, end) => this.letters.slice(start - this.offset, end - this.offset).join("");
	quote = (parts = this.parts) => parts.map((part) => this.slice(...part)).join(" ");

	showAll() {
		[this.from, this.to] = [this.offset, this.limit];
	}

	// Where edge `i` may stand, in steps of a character, word or phrase.
	stops(i, step) {
		const places = { character: this.graphemes, phrase: this.phrases[i % 2] }[step] ?? this.words.map((word) => word[i % 2]);
		return places.filter((at) => at > (this.edges[i - 1] ?? -1) && at < (this.edges[i + 1] ?? Infinity));
	}

	set(i, at) {
		if (at !== undefined) this.place(this.edges.with(i, at));
	}

	snap(i, at, exactly) {
		this.active = i;
		this.set(i, nearest(this.stops(i, exactly ? "character" : "word"), at)[0]);
	}

	// The part that a drag between two places selects, if any.
	between(a, b, exactly) {
		const [from, to] = a < b ? [a, b] : [b, a];
		const words = this.words.filter(([start, end]) => end > from && start < to);
		const part = exactly ? [from, to].map((at) => nearest(this.graphemes, at)[0]) : [words[0]?.[0], words.at(-1)?.[1]];
		return part[0] < part[1] && part;
	}

	move(i, step, way) {
		const stops = this.stops(i, step);
		this.set(i, way > 0 ? stops.find((at) => at > this.edges[i]) : stops.findLast((at) => at < this.edges[i]));
	}

	// A letter for each of the nearest words, and for the phrases beyond them.
	hint(i) {
		const near = (step) => nearest(this.stops(i, step), this.edges[i]).filter((at) => at !== this.edges[i] && at >= this.from && at <= this.to);
		const places = [...new Set([...near("word").slice(0, 18), ...near("phrase"), ...near("word")])];
		this.active = i;
		this.cut = undefined;
		this.hints = places.slice(0, 26).sort((a, b) => a - b);
	}

	// Parts that touch become one.
	addPart(part, parts = this.parts) {
		const joined = [];
		for (const [start, end] of [...parts, part].sort((a, b) => a[0] - b[0])) {
			if (start <= joined.at(-1)) joined.push(Math.max(end, joined.pop()));
			else joined.push(start, end);
		}
		this.place(joined);
		this.active = joined.findIndex((edge, i) => i % 2 && edge >= part[1]);
	}

	addNextPart() {
		const word = this.words.filter(([start]) => start >= this.edges.at(-1))[1] ?? this.words.findLast(([, end]) => end < this.edges[0]);
		if (word) this.addPart(word);
	}

	dropPart() {
		if (this.edges.length > 2) this.place(this.parts.toSpliced(this.active >> 1, 1));
	}

	// Each place to split at, as the end of one piece and the start of the next. A joining word is left out.
	split(way) {
		const within = ([from, to]) => this.parts.some(([start, end]) => from >= start && to <= end);
		const words = this.words.filter(within);
		let cuts = words.slice(1).flatMap((word, i) => {
			const joins = words[i + 2] && this.joiners.includes(word[0]);
			return [[words[i][1], word[0]], ...(joins ? [[words[i][1], words[i + 2][0], true]] : [])];
		});
		if (!cuts.length) cuts = this.graphemes.filter((at) => within([at - 1, at + 1])).map((at) => [at, at]);
		const now = cuts.findIndex((cut) => same(cut, this.cut));
		this.cut = now < 0 ? (cuts.find((cut) => cut[2]) ?? cuts[cuts.length >> 1]) : (cuts[now + way] ?? this.cut);
		this.hints = this.other = undefined;
	}

	get pieces() {
		const clip = (from, to) =>
			this.parts.map(([a, b]) => [Math.max(a, from), Math.min(b, to)]).filter(([a, b]) => a < b);
		return this.cut ? [clip(0, this.cut[0]), clip(this.cut[1], Infinity)] : [this.parts];
	}

	// Each call takes the next nearest span, and the last leaves the span alone again.
	merge(spans) {
		const own = this.card.parts.flat();
		const gap = ({ parts }) => Math.max(parts[0][0] - own.at(-1), own[0] - parts.at(-1)[1]);
		const ranked = spans.toSorted((a, b) => gap(a) - gap(b)).slice(0, 4);
		this.other = ranked[ranked.findIndex((span) => span.id === this.other?.id) + 1];
		const both = [...own, ...(this.other?.parts.flat() ?? [])];
		this.place(this.other ? [Math.min(...both), Math.max(...both)] : own);
	}
}
