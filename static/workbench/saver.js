// Sends each decision in order, under one key, until the server takes or refuses it.
// It waits in localStorage, so it must never quote the document.

import { $, only, setup } from "./page.js";

let csrf = $("meta[name=csrf-token]").content;

// Status 0 is no connection, and 401 is signed out.
export async function post(url, body, headers) {
	try {
		const reply = await fetch(url, {
			method: body ? "POST" : "GET",
			body: JSON.stringify(body),
			headers: { Accept: "application/json", "Content-Type": "application/json", "X-CSRFToken": csrf, ...headers },
			redirect: "manual",
			keepalive: true,
			signal: AbortSignal.timeout(15000),
		});
		if (reply.type === "opaqueredirect") return { status: 401 };
		return { status: reply.status, data: await reply.json().catch(() => undefined) };
	} catch {
		return { status: 0 };
	}
}

// Storage may be full or forbidden. The page then works from memory.
export function stored(action) {
	try {
		return action();
	} catch {}
}

export const remove = (list, test) => list.splice(0, Infinity, ...list.filter((one) => !test(one)));

export function createSaver(onSaved, onRefused) {
	const { slug, user } = setup;
	const prefix = `unsaved:${user}:${slug}:`;
	const kept = () => Object.entries(localStorage).filter(([name]) => name.startsWith(prefix));
	const pending = stored(() => kept().map(([, entry]) => JSON.parse(entry)).sort((a, b) => a.at - b.at)) ?? [];
	const trail = `undo:${user}:${location.pathname}`;
	const done = stored(() => JSON.parse(sessionStorage[trail])) ?? []; // What can be undone. Each is [key, item].
	const saver = { pending, done, trouble: "", add, recover };
	let busy, timer;
	let failures = 0;

	function changed() {
		stored(() => (sessionStorage[trail] = JSON.stringify(done.slice(-100))));
		$("#saving").textContent = pending.length ? `${pending.length} unsaved` : "All saved";
		only("#trouble", saver.trouble);
	}

	function add(url, body) {
		const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
		const entry = { key, url, body, at: Math.max(Date.now(), (pending.at(-1)?.at ?? 0) + 1) };
		pending.push(entry);
		if (!body.of && body.action !== "comment") done.push([key, body.item]);
		stored(() => localStorage.setItem(prefix + key, JSON.stringify(entry)));
		changed();
		flush();
		return entry;
	}

	// A new sign-in has a new token. If it is someone else's, the decisions must wait.
	async function recover() {
		const { status, data } = await post(`/projects/${slug}/review/session/`);
		saver.trouble = data?.user === user ? "" : status && status < 500 ? "signed-out" : "offline";
		if (!saver.trouble) csrf = data.csrf;
		changed();
		return !saver.trouble;
	}

	async function flush() {
		if (busy) return;
		busy = true;
		clearTimeout(timer);
		while (pending.length && (!failures || (await recover()))) {
			const entry = pending[0];
			const { status, data } = await post(entry.url, entry.body, { "Idempotency-Key": entry.key });
			const refused = [400, 404, 409, 413, 422].includes(status) || (status === 403 && failures);
			if (!data || !(status < 300 || refused)) {
				if (!failures++) continue;
				saver.trouble = "offline";
				changed();
				break;
			}
			failures = 0;
			pending.shift();
			if (refused) remove(done, ([key]) => key === entry.key);
			stored(() => localStorage.removeItem(prefix + entry.key));
			// A handler that throws must not stop the saving.
			queueMicrotask(() => (refused ? onRefused(entry, data.detail) : onSaved(entry, data)));
			await queueMicrotask(changed);
		}
		busy = false;
		if (pending.length) timer = setTimeout(flush, Math.min(500 * failures++, 4000));
	}

	for (const type of ["online", "focus"]) addEventListener(type, flush);
	setTimeout(flush);
	changed();
	return saver;
}
