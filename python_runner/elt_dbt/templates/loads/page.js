// Filters and sorts the overview. The rest of the page needs no script.
const form = document.getElementById("filter");
const rows = [...document.querySelectorAll("#overview tbody")];
const headers = [...document.querySelectorAll("#overview thead th:has(button)")];
const DEFAULT_SORT = "status";

const textsOf = (parent, selector) =>
  [...parent.querySelectorAll(selector)].map((each) => each.textContent.trim().replace(/\s+/g, " "));

// The text that the filter searches for a row: its own cells, and the messages in its section.
function wordsOf(row) {
  const section = document.getElementById(row.id.replace("row/", "table/"));
  const own = textsOf(row, "th, .badge, .why .text").join(" ").toLowerCase();
  const messages = textsOf(section, ".log .text, .loads td:last-child").filter(Boolean);
  return { own, messages, all: `${own} ${messages.join(" ").toLowerCase()}` };
}
const searched = new Map(rows.map((row) => [row, wordsOf(row)]));

// If a row matches only through a message in its section, show that message below it.
function showMatch(row, words) {
  const { own, messages } = searched.get(row);
  const lacking = words.filter((word) => !own.includes(word));
  const score = (text) => lacking.filter((word) => text.toLowerCase().includes(word)).length;
  const best = lacking.length ? messages.reduce((a, b) => (score(b) > score(a) ? b : a), "") : "";
  row.querySelector(".match").hidden = !best;
  row.querySelector(".match p").textContent = best;
}

function filter() {
  const words = form.words.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const hasStatus = ["", row.dataset.status].includes(form.status.value);
    row.hidden = !hasStatus || !words.every((word) => searched.get(row).all.includes(word));
    if (!row.hidden) showMatch(row, words);
  }
  const shown = rows.filter((row) => !row.hidden).length;
  form.shown.value = shown === rows.length ? "" : `${shown || "None"} of ${rows.length} match`;
}

const nameOf = (header) => header.textContent.toLowerCase().replace(" ", "_");

function sortBy(header, falls) {
  for (const each of headers) each.ariaSort = null;
  header.ariaSort = falls ? "descending" : "ascending";
  const value = (row) => row.rows[0].cells[header.cellIndex].dataset.sort;
  const compare = (a, b) => (header.cellIndex ? value(a) - value(b) : a.id.localeCompare(b.id));
  // Start from the page's original order, so that ties sort the same way after a reload.
  const sorted = [...rows].sort((a, b) => (falls ? compare(b, a) : compare(a, b)));
  header.closest("table").append(...sorted);
}

function sortName() {
  const header = headers.find((each) => each.ariaSort);
  return (header.ariaSort === "descending" ? "-" : "") + nameOf(header);
}

// Keep the filter and the sort in the URL's query, since its fragment selects the table.
function remember() {
  const sort = sortName() === DEFAULT_SORT ? "" : sortName();
  const state = Object.entries({ words: form.words.value, status: form.status.value, sort });
  const address = new URL(location);
  address.search = new URLSearchParams(state.filter(([, value]) => value));
  history.replaceState(null, "", address);
}

function restore() {
  const state = new URLSearchParams(location.search);
  form.words.value = state.get("words") ?? "";
  form.status.value = "";
  form.status.value = state.get("status"); // has no effect if no table has that status any more
  const sort = state.get("sort") ?? DEFAULT_SORT;
  const header = headers.find((each) => nameOf(each) === sort.replace(/^-/, ""));
  if (header && sort !== sortName()) sortBy(header, sort.startsWith("-"));
  filter();
}

function onHeading(header) {
  const isNumber = header.classList.contains("n");
  sortBy(header, header.ariaSort ? header.ariaSort === "ascending" : isNumber);
  remember();
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("input", remember);
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const header of headers) header.addEventListener("click", () => onHeading(header));
  addEventListener("popstate", restore);
  restore();
}
