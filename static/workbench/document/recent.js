// The decisions that this page has made, and which of them the server's last word may not show yet.

import { saver } from "../editor/saver.js";

/** @import { Entry } from "../editor/saver.js" */
/** @import { Change } from "./marks.js" */

/**
 * @typedef {object} Recent
 * @property {Entry} entry
 * @property {number} [savedAs] It was the page's first save, or its second, and so on.
 * @property {Change[]} [changes] What it does to the marks, worked out when it is first shown.
 */

class RecentDecisions {
	/** How many have been saved. It orders saves and requests, which a browser's clock is too coarse to do. */
	saves = 0;
	/** @type {Map<string, Recent>} By key, in the order in which they were made. */
	#all = new Map(saver.pending.map((entry) => [entry.key, { entry }]));

	constructor() {
		saver.added.listen((entry) => this.#all.set(entry.key, { entry }));
		saver.failed.listen(({ key }) => this.#all.delete(key));
		saver.saved.listen(({ entry }) => {
			const saved = this.withKey(entry.key);
			if (saved) saved.savedAs = ++this.saves;
		});
	}

	withKey(/** @type {unknown} */ key) {
		return this.#all.get(`${key}`);
	}

	/** Until the server has a new span, that goes by the key of the decision which adds it. */
	idOf(/** @type {number | string | undefined} */ span) {
		return this.withKey(span)?.entry.about.span ?? span;
	}

	/**
	 * @param {number} document
	 * @param {number} saves How many there had been when the server was asked.
	 */
	since(document, saves) {
		return [...this.#all.values()].filter(
			({ entry, savedAs = Infinity }) => entry.about.document === document && savedAs > saves,
		);
	}
}

export const recent = new RecentDecisions();
