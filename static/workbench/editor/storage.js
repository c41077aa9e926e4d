// What the browser keeps between pages. Nothing that quotes a document may go into it.

/** JSON values under a common prefix. Storage may be full or forbidden, and the page then works from memory. */
export class Shelf {
	/**
	 * @param {"localStorage" | "sessionStorage"} area
	 * @param {string} prefix
	 */
	constructor(area, prefix) {
		this.area = area;
		this.prefix = prefix;
	}

	/** @returns {any[]} */
	all() {
		const names = this.#attempt((storage) => Object.keys(storage)) ?? [];
		const own = names.filter((name) => name.startsWith(this.prefix));
		return own.map((name) => this.get(name.slice(this.prefix.length))).filter(Boolean);
	}

	/** @returns {any} */
	get(/** @type {string} */ name) {
		return this.#attempt((storage) => JSON.parse(storage.getItem(this.prefix + name) ?? "null"));
	}

	/**
	 * @param {string} name
	 * @param {unknown} value
	 */
	put(name, value) {
		this.#attempt((storage) => storage.setItem(this.prefix + name, JSON.stringify(value)));
	}

	remove(/** @type {string} */ name) {
		this.#attempt((storage) => storage.removeItem(this.prefix + name));
	}

	/**
	 * @template Result
	 * @param {(storage: Storage) => Result} action
	 */
	#attempt(action) {
		try {
			return action(window[this.area]);
		} catch {
			return undefined;
		}
	}
}
