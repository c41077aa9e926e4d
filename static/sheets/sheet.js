// Moving through the sheet by keys. Each cell is a link, so Enter and a click need no script.
// One cell is in the order of tabs, and the address remembers it, so that going back returns to it.

/** @typedef {{row: number, column: number}} Place */

const CELLS = "#sheet-body tbody a";

function rows() {
	return /** @type {HTMLTableRowElement[]} */ ([...document.querySelectorAll("#sheet-body tbody tr")]);
}

/** @param {Element} cell @returns {Place} */
function placeOf(cell) {
	const box = /** @type {HTMLTableCellElement} */ (cell.parentElement);
	const row = /** @type {HTMLTableRowElement} */ (box.parentElement);
	return { row: row.sectionRowIndex, column: box.cellIndex };
}

/** The cell at a place, or the nearest one. @param {Place} place */
function cellAt({ row, column }) {
	const all = rows();
	const cells = all[Math.max(0, Math.min(row, all.length - 1))]?.querySelectorAll("a");
	return cells?.[Math.max(0, Math.min(column, cells.length - 1))];
}

/** Scroll until neither the header nor the first column covers the cell. @param {HTMLElement} cell */
function reveal(cell) {
	const frame = /** @type {HTMLElement} */ (cell.closest(".cells"));
	const corner = /** @type {HTMLElement} */ (frame.querySelector("th")).getBoundingClientRect();
	const box = cell.getBoundingClientRect();
	const outer = frame.getBoundingClientRect();
	const right = outer.left + frame.clientLeft + frame.clientWidth;
	const bottom = outer.top + frame.clientTop + frame.clientHeight;
	frame.scrollTop += Math.min(box.top - corner.bottom, Math.max(0, box.bottom - bottom));
	if (placeOf(cell).column > 0) {
		frame.scrollLeft += Math.min(box.left - corner.right, Math.max(0, box.right - right));
	}
}

/** @param {Place} place */
function go(place) {
	const cell = cellAt(place);
	if (!cell) return;
	cell.focus({ preventScroll: true });
	reveal(cell);
}

/** @param {HTMLElement} cell */
function rowsOnScreen(cell) {
	const frame = /** @type {HTMLElement} */ (cell.closest(".cells"));
	return Math.max(1, Math.floor(frame.clientHeight / cell.offsetHeight) - 2);
}

/** Where a key leads, as in a spreadsheet. @param {KeyboardEvent} event @param {HTMLElement} cell */
function destination(event, cell) {
	const { row, column } = placeOf(cell);
	const toTheEdge = event.ctrlKey || event.metaKey;
	const step = toTheEdge ? Infinity : 1;
	/** @type {Record<string, Place>} */
	const places = {
		ArrowUp: { row: row - step, column },
		ArrowDown: { row: row + step, column },
		ArrowLeft: { row, column: column - step },
		ArrowRight: { row, column: column + step },
		Home: { row: toTheEdge ? 0 : row, column: 0 },
		End: { row: toTheEdge ? Infinity : row, column: Infinity },
	};
	if (!toTheEdge) {
		// With Control, these two belong to the browser's tabs.
		places.PageUp = { row: row - rowsOnScreen(cell), column };
		places.PageDown = { row: row + rowsOnScreen(cell), column };
	}
	return places[event.key];
}

/** A step past the first or the last row leads to the page beside it. @param {Place} from @param {Place} to */
function turnPage(from, to) {
	const isPastTheEnd = from.row === rows().length - 1 && to.row > from.row;
	const isBeforeTheStart = from.row === 0 && to.row < 0;
	if (!Number.isFinite(to.row) || !(isPastTheEnd || isBeforeTheStart)) return;
	const link = document.querySelector(`#sheet-count a[rel=${isPastTheEnd ? "next" : "prev"}]`);
	if (link instanceof HTMLAnchorElement) {
		location.assign(`${link.href}#cell=${isPastTheEnd ? 0 : "last"},${from.column}`);
	}
}

/** Say all of a cell under the sheet, since its one line may be cut short. @param {HTMLElement} cell */
function describe(cell) {
	const line = /** @type {HTMLElement} */ (document.getElementById("sheet-cell"));
	const value = document.createElement("bdi");
	value.textContent = cell.textContent;
	line.replaceChildren(value, ` ${cell.title}`);
	line.hidden = false;
}

/** @param {HTMLElement | undefined} cell */
function makeTabStop(cell) {
	document.querySelector(`${CELLS}[tabindex="0"]`)?.setAttribute("tabindex", "-1");
	cell?.setAttribute("tabindex", "0");
}

/** @param {EventTarget | null} target */
function asCell(target) {
	return target instanceof Element ? /** @type {HTMLElement | null} */ (target.closest(CELLS)) : null;
}

document.addEventListener("keydown", (event) => {
	if (event.altKey || event.shiftKey) return;
	const cell = asCell(event.target);
	const isOutside = event.target === document.body && event.key.startsWith("Arrow");
	if (isOutside || (event.key === "ArrowDown" && event.target === document.getElementById("id_q"))) {
		const stop = document.querySelector(`${CELLS}[tabindex="0"]`);
		if (!stop) return;
		event.preventDefault();
		go(placeOf(stop));
	}
	const to = cell && destination(event, cell);
	if (!to) return;
	event.preventDefault();
	turnPage(placeOf(cell), to);
	go(to);
});

document.addEventListener("focusin", (event) => {
	const cell = asCell(event.target);
	if (!cell) return;
	makeTabStop(cell);
	describe(cell);
});

document.addEventListener("click", (event) => {
	const cell = asCell(event.target);
	if (!cell) return;
	const { row, column } = placeOf(cell);
	history.replaceState(null, "", `#cell=${row},${column}`);
});

document.addEventListener("htmx:afterSettle", () => {
	makeTabStop(cellAt({ row: 0, column: 1 }));
	document.getElementById("sheet-cell")?.setAttribute("hidden", "");
});

const remembered = location.hash.match(/^#cell=(\d+|last),(\d+)$/);
makeTabStop(cellAt({ row: 0, column: 1 }));
if (remembered) {
	const [, row, column] = remembered;
	go({ row: row === "last" ? Infinity : Number(row), column: Number(column) });
}
