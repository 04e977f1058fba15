// Filters the page. It reads the text that is there and never writes markup.

const form = /** @type {HTMLFormElement} */ (document.getElementById("filters"));
const search = /** @type {HTMLInputElement} */ (document.getElementById("search"));
const shown = /** @type {HTMLOutputElement} */ (document.getElementById("shown"));
const runs = [...document.querySelectorAll("details")].filter((element) => element.classList.contains("run"));
const bars = new Map([...document.querySelectorAll("#timeline a")].map((bar) => [bar.getAttribute("href"), bar]));

/**
 * @param {Element} element
 * @returns {boolean} whether the element's own row has the text sought
 */
function hasText(element) {
  return (element.firstElementChild?.textContent ?? "").toLowerCase().includes(search.value.toLowerCase());
}

/**
 * Shows the rows that match, and the processes that led to them.
 * @param {Element} parent
 * @param {string[]} tones the kinds of row to show; none stands for all but probes
 * @param {boolean} found whether a row above already has the text sought
 * @returns {boolean} whether any row is shown
 */
function filterRows(parent, tones, found) {
  let any = false;
  for (const row of parent.querySelectorAll(":scope > ul > li")) {
    const text = found || hasText(row);
    const own = text && (tones.length === 0 ? !row.classList.contains("probe") : tones.some((tone) => row.classList.contains(tone)));
    const visible = filterRows(row, tones, found) || own;
    row.toggleAttribute("hidden", !visible);
    row.classList.toggle("context", !own);
    any ||= visible;
  }
  return any;
}

/** @returns {void} */
function update() {
  const tones = [...form.querySelectorAll("input")].filter((box) => box.checked).map((box) => box.value);
  const filtering = tones.length > 0 || search.value !== "";
  for (const run of runs) {
    const found = hasText(run);
    const wanted = found && (tones.length === 0 || (tones.includes("changed") && run.classList.contains("changed")));
    const hasRows = filterRows(run, tones, found);
    run.hidden = !hasRows && !wanted;
    // A session's runs are closed, unless the match is only to be seen inside.
    run.open = !run.closest("section") || (hasRows && !wanted);
    bars.get(`#${run.id}`)?.classList.toggle("off", run.hidden);
  }
  for (const group of document.querySelectorAll("section, .folded")) {
    group.toggleAttribute("hidden", !group.querySelector(".run:not([hidden])"));
    group.toggleAttribute("open", filtering && group.matches(".folded"));
  }
  shown.value = filtering ? `${String(runs.filter((run) => !run.hidden).length)} of ${String(runs.length)} runs` : "";
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => {
  event.preventDefault();
});
update();
