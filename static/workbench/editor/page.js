// Finding and making the page's elements, and reading what the server told it.

/** @typedef {{left: number, top: number, width: number, height: number}} Box In pixels. */

/**
 * The element that the page is known to have.
 * @template {HTMLElement} [Found=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {Found}
 */
export function find(selector, within = document) {
	const found = within.querySelector(selector);
	if (!found) throw new Error(`The page has no ${selector}.`);
	return /** @type {Found} */ (found);
}

/**
 * @template {HTMLElement} [Found=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {Found[]}
 */
export function findAll(selector, within = document) {
	return /** @type {Found[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * The nearest element of a kind around the one that an event came from.
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function around({ target }, selector) {
	return target instanceof Element ? target.closest(selector) : null;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {{className?: string, text?: string, box?: Partial<Box>, data?: Record<string, string | number>}} parts
 */
export function element(tag, { className = "", text = "", box = {}, data = {} } = {}) {
	const node = document.createElement(tag);
	if (className) node.className = className;
	node.textContent = text;
	for (const [side, pixels] of Object.entries(box)) node.style.setProperty(side, `${pixels}px`);
	Object.assign(node.dataset, data);
	return node;
}

/**
 * Hides every child of a group but one.
 * @param {string} group A selector.
 * @param {string} id
 */
export function showOnly(group, id) {
	for (const node of findAll(`${group} > *`)) node.hidden = node.id !== id;
}

/** What the server put in the page for its script. */
export function readSetup(/** @type {ParentNode} */ page = document) {
	return JSON.parse(find("#setup", page).textContent);
}

/** Runs once every module of the page has, so that none misses the first thing that is shown. */
export function whenReady(/** @type {() => void} */ start) {
	addEventListener("DOMContentLoaded", start);
}

/** @type {{slug: string, user: number}} */
const { slug, user } = readSetup();
export const session = { slug, user, projectAddress: `/projects/${slug}/` };
