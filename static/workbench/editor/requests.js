// Calls to the server. None of them throws.

import { find, session } from "./page.js";

/**
 * @typedef {object} Reply
 * @property {number} status 0 if there was no connection, and 401 if the person is signed out.
 * @property {any} [data] The JSON, if there was any.
 */

const PATIENCE_MS = 15_000;
const MOST_KEPT_ALIVE = 15_000; // Characters. A browser refuses a large request that is to outlive its page.

let csrfToken = /** @type {HTMLMetaElement} */ (find("meta[name=csrf-token]")).content;

/**
 * A POST if there is a body, and otherwise a GET.
 * @param {string} url
 * @param {object} [body]
 * @param {Record<string, string>} [headers]
 * @returns {Promise<Reply>}
 */
export async function request(url, body, headers) {
	const json = JSON.stringify(body);
	try {
		const reply = await fetch(url, {
			method: body ? "POST" : "GET",
			body: json,
			headers: {
				Accept: "application/json",
				"Content-Type": "application/json",
				"X-CSRFToken": csrfToken,
				...headers,
			},
			redirect: "manual",
			keepalive: (json?.length ?? 0) < MOST_KEPT_ALIVE,
			signal: AbortSignal.timeout(PATIENCE_MS),
		});
		if (reply.type === "opaqueredirect") return { status: 401 };
		return { status: reply.status, data: await reply.json().catch(() => undefined) };
	} catch {
		return { status: 0 };
	}
}

/**
 * Takes up the token of a new sign-in, provided that it is the same person's.
 * @returns {Promise<"" | "offline" | "signed-out">} What stands in the way of saving, if anything does.
 */
export async function renewSession() {
	const { status, data } = await request(`${session.projectAddress}review/session/`);
	if (data?.user !== session.user) return status && status < 500 ? "signed-out" : "offline";
	csrfToken = data.csrf;
	return "";
}
