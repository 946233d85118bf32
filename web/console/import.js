/** Bringing drivers in from a spreadsheet's CSV: a dry run, and then the import. */

import { field, fill, h, messageOf, skeleton } from "../lib/dom.js";
import { attempt, faultNote } from "./controls.js";
import { counted, section } from "./parts.js";

/** @import { Api } from "../lib/api.js" */
/** @import { OfficePage } from "./office.js" */
/** @import { ImportReport } from "./types.js" */

/**
 * @param {Api} api
 * @param {Blob} sheet
 * @param {boolean} dryRun
 * @returns {Promise<ImportReport>}
 */
function send(api, sheet, dryRun) {
  const query = { dry_run: String(dryRun), city: api.city };
  return api.post("/v1/imports/drivers", sheet, { query });
}

/** @param {ImportReport} report */
function reportView({ dry_run, rows, imported, errors, ignored_columns }) {
  const verdict = dry_run
    ? `${imported} of ${counted(rows, "row")} can be imported. Nothing has changed yet.`
    : `Imported ${counted(imported, "driver")} from ${counted(rows, "row")}.`;
  const lines = errors.map(({ line, driver_id, detail }) =>
    h(
      "li",
      null,
      h("strong", null, `Line ${line}`, driver_id && `, driver ${driver_id}`),
      h("span", { class: "muted" }, detail),
    ),
  );
  return [
    h("p", { class: "notice", "data-tone": errors.length > 0 ? "warn" : "good" }, verdict),
    ignored_columns.length > 0 && h("p", null, `Ignored columns: ${ignored_columns.join(", ")}`),
    errors.length > 0 && h("ul", { class: "lines", "aria-label": "Rows left out" }, lines),
  ];
}

/** @type {OfficePage} */
export function importPage({ api }) {
  const picker = h("input", { class: "file", type: "file", accept: ".csv,.txt,text/csv" });
  const report = h("div", { class: "stack", role: "status", tabindex: -1 });
  const fault = faultNote();
  const go = h("button", { type: "button", class: "button primary", hidden: true });
  let sheet = new Blob();
  let checks = 0;

  const check = async () => {
    const file = picker.files?.[0];
    if (!file) return;
    const mine = ++checks;
    go.hidden = true;
    fill(fault);
    fill(report, skeleton(1));
    try {
      // As bytes, because the server works out the encoding. As a copy, so that what is imported
      // is what was checked, even if the file is saved again meanwhile.
      const copy = new Blob([await file.arrayBuffer()], { type: "text/csv" });
      const outcome = await send(api, copy, true);
      if (mine !== checks) return;
      sheet = copy;
      fill(report, reportView(outcome));
      fill(go, `Import ${counted(outcome.imported, "driver")}`);
      go.hidden = outcome.imported === 0;
    } catch (error) {
      if (mine !== checks) return;
      fill(report);
      fill(fault, messageOf(error));
    }
  };
  // Otherwise choosing the same file again, once it has been corrected, would be no change.
  picker.addEventListener("click", () => {
    picker.value = "";
    checks++;
    go.hidden = true;
    fill(report);
  });
  picker.addEventListener("change", check);
  go.addEventListener("click", () =>
    attempt(go, fault, async () => {
      fill(report, reportView(await send(api, sheet, false)));
      report.focus();
      go.hidden = true;
    }),
  );
  const help =
    "The first row names the columns: driver_id, and any of name, phone, plate, make, model, product, seats and attributes. Known drivers are updated. The file is checked first.";
  return section(
    "Import drivers",
    h("p", { class: "muted" }, help),
    field("CSV file", picker),
    report,
    fault,
    go,
  );
}
