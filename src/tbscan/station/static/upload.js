// Choosing or dropping films, and sending them with what was typed.

import { $, api, plural } from "./common.js";
import { openPerson, openedPerson } from "./person.js";

const form = $("upload");
const LARGEST = 500e6;

function showChosen() {
  const { files } = $("files");
  const chosen = files.length === 1 ? files[0].name : plural(files.length, "film");
  $("chosen").textContent = files.length ? chosen : "Drop a film here, or click to choose";
  $("drop").classList.toggle("ready", files.length > 0);
  $("screen").disabled = !files.length;
}

function say(message, failed = false) {
  $("upload-message").textContent = message;
  $("upload-message").className = failed ? "failed" : "muted";
}

function onChoice() {
  showChosen();
  say("");
  form.patient_id.focus();
}

function send(file, typed) {
  if (file.size > LARGEST) throw new Error(`it is over ${LARGEST / 1e6} MB`);
  const body = new FormData();
  body.append("file", file);
  for (const [name, value] of typed) body.append(name, value);
  return api("films", { body });
}

async function openWhenScreened(receipt) {
  const opened = openedPerson();
  let film = await api(`films/${receipt.film}`);
  while (film.state === "waiting") {
    await new Promise((resolve) => setTimeout(resolve, 100));
    film = await api(`films/${receipt.film}`);
  }
  if (film.duplicate_of) film = await api(`films/${film.duplicate_of}`);
  if (receipt.duplicate || film.id !== receipt.film) say("The station already has this film.");
  // Someone who has opened another person meanwhile may be about to decide on them.
  if (openedPerson() === opened) await openPerson(film.person, film.id);
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const files = [...$("files").files];
  const typed = [...new FormData(form)].filter(([, value]) => value);
  const question = `Do the ID, age and sex that you typed hold for all ${files.length} films?`;
  if (files.length > 1 && typed.length && !confirm(question)) return;
  // At once, so that the next film cannot go out under this ID.
  form.reset();
  showChosen();
  const receipts = [];
  const failures = [];
  for (const file of files) {
    say(`Sending ${file.name}…`);
    try {
      receipts.push(await send(file, typed));
    } catch (error) {
      failures.push(`${file.name} was not stored: ${error.message}`);
    }
  }
  say(failures.join("\n"), failures.length > 0);
  if (files.length === 1 && receipts.length) await openWhenScreened(receipts[0]);
};

$("files").onchange = onChoice;
document.ondragover = (event) => {
  event.preventDefault();
  $("drop").classList.add("over");
};
document.ondragleave = () => $("drop").classList.remove("over");
document.ondrop = (event) => {
  event.preventDefault();
  $("drop").classList.remove("over");
  $("files").files = event.dataTransfer.files;
  onChoice();
};
showChosen();
