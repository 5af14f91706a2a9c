// The controls. All work on pixels happens in worker.js.
"use strict";

const LIVE_SIDE = 960;
const LONGEST_NAME = 40;
const DIVIDER_STEP = 5; // percent for an arrow key
const element = (id) => document.getElementById(id);
const [video, save, split] = ["video", "save", "split"].map(element);
const strength = () => Number(element("strength").value);

function say(text, kind = "") {
  Object.assign(element("status"), { textContent: text, className: kind });
  document.body.setAttribute("aria-busy", kind === "busy");
}

function shortName(name) {
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 12)}…${name.slice(-11)}` : name;
}

// ---- The worker

class LoadError extends Error {}

async function startWorker() {
  // Browsers refuse a worker that is served as text, as Python's server does on some Windows machines.
  const parts = await Promise.all(["pixels.js", "worker.js"].map(async (name) => {
    const response = await fetch(name);
    if (!response.ok) throw new Error(`${name}: status ${response.status}`);
    return response.text();
  }));
  const worker = new Worker(URL.createObjectURL(new Blob(parts, { type: "text/javascript" })));
  const waiting = [];
  worker.onmessage = ({ data }) => {
    const { resolve, reject } = waiting.shift();
    if (data.error) reject(new Error(data.error)); else resolve(data);
  };
  worker.onerror = (event) => waiting.splice(0).forEach(({ reject }) => reject(new Error(event.message)));
  const ask = (job, given, transfer = []) => new Promise((resolve, reject) => {
    waiting.push({ resolve, reject });
    worker.postMessage({ job, ...given }, transfer);
  });
  const wanted = new URLSearchParams(location.search).get("backend");
  try {
    await ask("start", { base: document.baseURI, wanted });
    return { ask };
  } catch (error) {
    worker.terminate();
    throw error;
  }
}

let starting;
function engine() {
  starting ??= startWorker().catch((error) => {
    starting = null; // the next try downloads again
    const remedy = location.protocol === "file:"
      ? "Serve this folder, for example with: python -m http.server"
      : "Check the connection and try again.";
    throw new LoadError(`The model did not load (${error.message}). ${remedy}`);
  });
  return starting;
}

// ---- What is shown

let turn = 0; // a newer choice makes older work stale
let photo = null; // the name and size of the one that the worker holds

function draw(id, bitmap) {
  const { width, height } = bitmap;
  Object.assign(element(id), { width, height }).getContext("2d").drawImage(bitmap, 0, 0);
  bitmap.close();
  element("view").style.setProperty("--shape", width / height);
  element("view").hidden = false;
  element("hint").hidden = true;
}

function moveDivider(percent) {
  split.value = percent;
  element("view").style.setProperty("--split", `${split.value}%`);
}

function withdrawResult() {
  URL.revokeObjectURL(save.href);
  save.removeAttribute("href");
}

function begin(text) {
  video.srcObject?.getTracks().forEach((track) => track.stop());
  URL.revokeObjectURL(video.src);
  video.srcObject = null;
  video.removeAttribute("src");
  video.load();
  element("stop").hidden = element("credit").hidden = save.hidden = true;
  photo = null;
  withdrawResult();
  say(text, "busy");
  return ++turn;
}

function fail(mine, subject, error) {
  if (mine !== turn) return;
  begin("");
  element("view").hidden = true;
  element("hint").hidden = false;
  say(error instanceof LoadError ? error.message : `Can't use ${subject}: ${error.message}`, "error");
}

// ---- Photos

async function openPhoto(file) {
  const mine = begin(`Working on ${shortName(file.name)}…`);
  try {
    const { ask } = await engine();
    if (mine !== turn) return;
    const started = performance.now();
    const { before, after, width, height, backend } = await ask("open", { file, strength: strength() });
    if (mine !== turn) return;
    draw("before", before);
    draw("after", after);
    moveDivider(50);
    const summary = `${width}×${height} in ${Math.round(performance.now() - started)} ms with ${backend}`;
    photo = { name: file.name.replace(/\.[^.]*$/, ""), type: file.type === "image/jpeg" ? file.type : "image/png", summary };
    save.hidden = false;
    await finish(mine);
  } catch (error) {
    fail(mine, shortName(file.name), error);
  }
}

// The file to save, at full size.
async function finish(mine) {
  const used = strength();
  say("Working on the full size…", "busy");
  const { blob } = await (await engine()).ask("encode", { strength: used, type: photo.type });
  if (mine !== turn || used !== strength()) return;
  withdrawResult();
  save.href = URL.createObjectURL(blob);
  save.download = `${photo.name}-clear.${photo.type === "image/jpeg" ? "jpg" : "png"}`;
  say(`Done: ${photo.summary}. Drag across the picture to compare.`);
}

let isPreviewing = false;
async function preview() {
  if (isPreviewing) return;
  const mine = turn;
  isPreviewing = true;
  for (let shown; mine === turn && shown !== strength();) {
    shown = strength();
    const { after } = await (await engine()).ask("preview", { strength: shown }).catch(() => ({}));
    if (after && mine === turn) draw("after", after);
  }
  isPreviewing = false;
}

// ---- The camera and videos

const CAMERA_TROUBLE = {
  NotAllowedError: "it is not allowed. Allow it in the browser's settings for this site.",
  NotFoundError: "this device has none. Choose a video instead.",
  NotReadableError: "another program is using it. Close that and try again.",
  NotSupportedError: "this browser can't play it. Convert it to H.264 in MP4, or use zoo dehaze.",
};

async function play(subject, connect) {
  const mine = begin(`Starting ${subject}…`);
  try {
    const { ask } = await engine();
    await connect(mine);
    if (mine !== turn) return;
    await video.play();
    if (!video.videoWidth) throw new Error(CAMERA_TROUBLE.NotSupportedError);
    element("stop").hidden = false;
    moveDivider(50);
    for (let count = 0, since = performance.now(), isFirst = true; mine === turn; isFirst = false) {
      await new Promise(requestAnimationFrame);
      if (video.readyState < video.HAVE_CURRENT_DATA) continue;
      const frame = await createImageBitmap(video);
      const { before, after, backend } = await ask("frame", { frame, side: LIVE_SIDE, strength: strength(), isFirst }, [frame]);
      if (mine !== turn) return;
      draw("before", before);
      draw("after", after);
      const seconds = (performance.now() - since) / 1000;
      count++;
      if (isFirst) say(`Live with ${backend}.`);
      if (seconds > 3) {
        say(`Live with ${backend}, at ${(count / seconds).toFixed(0)} frames a second.`);
        [count, since] = [0, performance.now()];
      }
    }
  } catch (error) {
    fail(mine, subject, CAMERA_TROUBLE[error.name] ? new Error(CAMERA_TROUBLE[error.name]) : error);
  }
}

async function connectCamera(mine) {
  if (!navigator.mediaDevices) throw new Error("browsers offer it only over HTTPS or on localhost.");
  const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment", width: LIVE_SIDE } });
  if (mine === turn) video.srcObject = stream; else stream.getTracks().forEach((track) => track.stop());
}

function openFile(file) {
  if (!file) return;
  if (!file.type.startsWith("video/")) openPhoto(file);
  else play(shortName(file.name), (mine) => { if (mine === turn) video.src = URL.createObjectURL(file); });
}

// ---- Wiring

element("choose").onclick = element("hint").onclick = () => element("file").click();
element("file").onchange = ({ target }) => {
  openFile(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
};
element("sample").onclick = async () => {
  const mine = begin("Fetching the sample…");
  const response = await fetch("sample.jpg").catch(() => null);
  const blob = response?.ok && await response.blob().catch(() => null);
  if (!blob) fail(mine, "the sample", new Error("it did not download. Check the connection."));
  if (mine !== turn) return;
  openPhoto(new File([blob], "sample.jpg", { type: "image/jpeg" }));
  element("credit").hidden = false;
};
element("camera").onclick = () => play("the camera", connectCamera);
element("stop").onclick = () => {
  begin("");
  say("Stopped.");
};
element("strength").oninput = () => {
  element("amount").value = `${Math.round(strength() * 100)}%`;
  if (!photo) return;
  withdrawResult();
  say("Working…");
  preview();
};
element("strength").onchange = () => {
  const mine = turn;
  if (photo) finish(mine).catch((error) => fail(mine, "this photo", error));
};
split.oninput = () => moveDivider(split.value);
split.onkeydown = (event) => {
  const way = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
  if (!way) return;
  event.preventDefault();
  moveDivider(Number(split.value) + way * DIVIDER_STEP);
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  openFile(event.dataTransfer.files[0]);
};

say("Loading the model…", "busy");
engine().then(() => turn || say("Ready."), (error) => turn || say(error.message, "error"));
