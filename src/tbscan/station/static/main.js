// Keeps the page in step with the station.

import { $, api, orAlert, plural, showText } from "./common.js";
import { refreshPerson } from "./person.js";
import "./upload.js";
import { refreshWorklist, showCounts } from "./worklist.js";

function showStatus(status) {
  $("threshold").textContent = `${status.threshold} (${status.calibrated ? "this site's" : "default"})`;
  $("threshold").title = `Model ${status.model}. People under ${status.min_age} need a reader.`;
  $("disk").textContent = `${(status.free_bytes / 1e9).toFixed(1)} GB`;
  $("disk").className = status.disk_low ? "low" : "";
  $("pacs").textContent = status.pacs ? `${status.pacs_queue} waiting` : "no PACS";
  $("pacs").className = status.pacs_problem ? "low" : "";
  $("receiver").textContent = `${status.receiver.ae_title}, port ${status.receiver.port}`;
  showText("waiting", status.waiting ? `Screening ${plural(status.waiting, "film")}…` : "");
  const problems = [
    status.problem && `Films are waiting and cannot be screened: ${status.problem}`,
    status.disk_low && "The disk is nearly full. Purge old films under Storage.",
    status.pacs_problem && `Results are kept until the PACS takes them: ${status.pacs_problem}.`,
  ];
  showText("alert", problems.filter(Boolean).join(" "));
  showCounts(status.people);
}

async function follow() {
  let revision = -1;
  for (;;) {
    try {
      const status = await api(`status?after=${revision}`);
      showStatus(status);
      if (status.revision !== revision) await Promise.all([refreshWorklist(), refreshPerson()]);
      revision = status.revision;
    } catch {
      showText("alert", "The station does not answer, so this page may be out of date. Retrying…");
      revision = -1;
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

$("open-storage").onclick = () => {
  $("purge-message").textContent = "";
  $("storage").showModal();
};

$("purge").onsubmit = orAlert(async () => {
  const json = { older_than_days: $("purge").days.valueAsNumber };
  const { films } = await api("purge", { json });
  if (films && !confirm(`Delete ${plural(films, "film")} for good? Their results stay.`)) return;
  const done = films ? await api("purge", { json: { ...json, confirm: true } }) : { films };
  $("purge-message").textContent = `${plural(done.films, "film")} purged.`;
});

follow();
