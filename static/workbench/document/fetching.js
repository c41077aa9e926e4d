// Fetches a document's page, so that it can take the place of the one on show without a page load.

import { readSetup } from "../editor/page.js";
import { recent } from "./recent.js";

/** @import { Connections } from "../../links/connections.js" */
/** @import { Part, PassageData } from "../editor/passage.js" */
/** @import { Mark } from "./marks.js" */

/**
 * @typedef {object} Contents One section of a document. See reviewapp/workbench/windows.py.
 * @property {PassageData} passage
 * @property {[at: number, page: number][]} pages
 * @property {Mark[]} marks
 * @property {Connections | null} connections If the project has links or attributes.
 * @property {boolean} complete
 * @property {boolean} escalated
 * @property {Record<string, number>} counts By status, in the whole document.
 * @property {number | null} before The last span before the section.
 * @property {number | null} after The first span after it.
 * @property {number | null} waiting The next span outside it that needs review.
 */

/**
 * @typedef {object} Setup See reviewapp/workbench/document_page.py.
 * @property {number} document
 * @property {string} name
 * @property {boolean} editable
 * @property {number | null} item The document's own item, if it was opened from the queue.
 * @property {number} start Of the section.
 * @property {number} at The offset to scroll to.
 * @property {number | null} focus The span to choose.
 * @property {Part | null} hit The words that a search found.
 * @property {Contents} contents
 */

/** @typedef {{address: string, page: Document, setup: Setup, saves: number}} Fetched It shows that many saves. */

const PATIENCE_MS = 15_000;

/** @returns {Promise<Fetched | undefined>} Nothing if the server did not answer with a document. */
export async function fetchDocument(/** @type {string} */ address) {
	const { saves } = recent;
	try {
		const reply = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
		const page = new DOMParser().parseFromString(await reply.text(), "text/html");
		return page.querySelector("#paper")
			? { address: reply.url, page, setup: readSetup(page), saves }
			: undefined;
	} catch {
		return undefined;
	}
}
