/**
 * Something that happens, and to which any module may listen.
 * @template Value
 */
export class Signal {
	/** @type {Set<(value: Value) => void>} */
	#listeners = new Set();

	/**
	 * @param {(value: Value) => void} listener
	 * @returns {() => void} Stops listening.
	 */
	listen(listener) {
		this.#listeners.add(listener);
		return () => this.#listeners.delete(listener);
	}

	/** A listener that throws stops neither the others nor the sender, which may be saving. */
	send(/** @type {Value} */ value) {
		for (const listener of [...this.#listeners]) {
			try {
				listener(value);
			} catch (error) {
				reportError(error);
			}
		}
	}
}
