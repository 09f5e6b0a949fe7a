// The film, its two layers, and zoom.

import { $, element, showText } from "./common.js";

const stage = $("stage");
const MOST_ZOOM = 12;
let view = { scale: 1, x: 0, y: 0 };
let shown;

export function showFilm(film) {
  const pictures = film?.pictures ?? [];
  const key = `${film?.id} ${pictures}`;
  if (key === shown) return;
  shown = key;
  // New elements: an old one would keep showing the last person's film until the next had loaded.
  const layers = ["film", "heat", "lungs"].filter((name) => pictures.includes(name)).map((name) =>
    Object.assign(element("img", name), {
      src: `/api/films/${film.id}/pictures/${name}`,
      alt: name === "film" ? `Film ${film.id}` : "",
      draggable: false,
    }),
  );
  $("layers").replaceChildren(...layers);
  $("tools").hidden = !pictures.length;
  $("show-heat").disabled = !pictures.includes("heat");
  $("show-lungs").disabled = !pictures.includes("lungs");
  showText("no-picture", pictures.length ? "" : whyEmpty(film));
  moveTo(1, 0, 0);
}

function whyEmpty(film) {
  if (!film) return "Choose a person from the worklist, or drop a film on this page.";
  return film.purged ? "This film was purged. Its result stays." : "This file could not be shown.";
}

function moveTo(scale, x, y) {
  const within = (shift, length) => Math.min(0, Math.max(length * (1 - scale), shift));
  view = { scale, x: within(x, stage.clientWidth), y: within(y, stage.clientHeight) };
  $("layers").style.transform = `translate(${view.x}px, ${view.y}px) scale(${scale})`;
  stage.classList.toggle("zoomed", scale > 1);
}

// The point (x, y) of the stage stays where it is.
function zoom(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
  const scale = Math.min(MOST_ZOOM, Math.max(1, view.scale * factor));
  const ratio = scale / view.scale;
  moveTo(scale, x - (x - view.x) * ratio, y - (y - view.y) * ratio);
}

stage.onwheel = (event) => {
  if (!$("layers").childElementCount) return;
  event.preventDefault();
  const { left, top } = stage.getBoundingClientRect();
  zoom(Math.exp(-event.deltaY / 400), event.clientX - left, event.clientY - top);
};
stage.onpointerdown = (event) => stage.setPointerCapture(event.pointerId);
stage.onpointermove = (event) => {
  if (event.buttons) moveTo(view.scale, view.x + event.movementX, view.y + event.movementY);
};
$("zoom-in").onclick = () => zoom(1.5);
$("zoom-out").onclick = () => zoom(1 / 1.5);
$("zoom-fit").onclick = () => moveTo(1, 0, 0);
