// Filters the page. It reads the text that is there and never writes markup.

const form = /** @type {HTMLFormElement} */ (document.getElementById("filters"));
const search = /** @type {HTMLInputElement} */ (document.getElementById("search"));
const shown = /** @type {HTMLOutputElement} */ (document.getElementById("shown"));
const runs = [...document.querySelectorAll("details")];
const bars = document.querySelectorAll("#timeline a");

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
 * @param {string[]} tones the kinds of row to show; none stands for all
 * @param {boolean} found whether a row above already has the text sought
 * @returns {boolean} whether any row is shown
 */
function filterRows(parent, tones, found) {
  let any = false;
  for (const row of parent.querySelectorAll(":scope > ul > li")) {
    const text = found || hasText(row);
    const own = text && (tones.length === 0 || tones.some((tone) => row.classList.contains(tone)));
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
  runs.forEach((run, index) => {
    const found = hasText(run);
    run.hidden = !(filterRows(run, tones, found) || (found && tones.length === 0));
    bars[index]?.classList.toggle("off", run.hidden);
  });
  shown.value = `${String(runs.filter((run) => !run.hidden).length)} of ${String(runs.length)} runs`;
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => {
  event.preventDefault();
});
update();
