"use strict";

const MAX_PIXELS = 30e6; // WebAssembly's memory holds about this much
const element = (id) => document.getElementById(id);
const say = (text) => { element("status").textContent = text; };

const FAINTEST = 8; // under this opacity, a pixel's colour means nothing
let ort;

// Browsers refuse a module that is served as text, as Python's server does on some Windows machines.
async function moduleUrl(name) {
  const response = await fetch(name);
  if (!response.ok) throw new Error(`${name} is missing`);
  return URL.createObjectURL(new Blob([await response.arrayBuffer()], { type: "text/javascript" }));
}

async function start() {
  ort = await import(await moduleUrl("ort.webgpu.min.mjs"));
  ort.env.wasm.wasmPaths = {
    mjs: await moduleUrl("ort-wasm-simd-threaded.asyncify.mjs"),
    wasm: new URL("ort-wasm-simd-threaded.asyncify.wasm", document.baseURI).href,
  };
  const adapter = await navigator.gpu?.requestAdapter();
  // A software adapter is far slower than WebAssembly.
  const useGpu = Boolean(adapter) && !adapter.info?.isFallbackAdapter;
  const executionProviders = useGpu ? ["webgpu", "wasm"] : ["wasm"];
  const session = await ort.InferenceSession.create("model.onnx", { executionProviders });
  return { session, backend: useGpu ? "WebGPU" : "WebAssembly" };
}

// The network sees only the rows and columns with something visible, mirrored into the gaps as in
// Python. `sources` has the offset in `data` of each pixel that it gets.
function visiblePart({ data, width, height }) {
  const shows = (row, col) => data[4 * (row * width + col) + 3] >= FAINTEST;
  const [allRows, allCols] = [height, width].map((length) => Array.from({ length }, (_, i) => i));
  const rows = allRows.filter((row) => allCols.some((col) => shows(row, col)));
  const cols = allCols.filter((col) => rows.some((row) => shows(row, col)));
  const sources = new Uint32Array(rows.length * cols.length);
  const nearest = new Int32Array(cols.length);
  rows.forEach((row, y) => {
    for (let x = 0, left = -cols.length; x < cols.length; x++) nearest[x] = left = shows(row, cols[x]) ? x : left;
    for (let x = cols.length - 1, right = 2 * cols.length; x >= 0; x--) {
      if (nearest[x] === x) right = x;
      const edge = x - nearest[x] <= right - x ? nearest[x] : right;
      const mirrored = Math.min(Math.max(2 * edge - x, 0), cols.length - 1);
      sources[y * cols.length + x] = 4 * (row * width + cols[shows(row, cols[mirrored]) ? mirrored : edge]);
    }
  });
  return { rows, cols, sources };
}

async function dehaze(session, image) {
  const { data, width } = image;
  const { rows, cols, sources } = visiblePart(image);
  const count = sources.length;
  if (!count) return image;
  const planes = new Float32Array(3 * count);
  for (let channel = 0; channel < 3; channel++) {
    for (let i = 0; i < count; i++) planes[channel * count + i] = data[sources[i] + channel] / 255;
  }
  const photo = new ort.Tensor("float32", planes, [1, 3, rows.length, cols.length]);
  const result = (await session.run({ photo })).clear.data;
  if (Number.isNaN(result[0])) throw new Error("the network gave no valid result");
  let i = 0;
  for (const row of rows) {
    for (const col of cols) {
      const at = 4 * (row * width + col);
      if (sources[i] === at) for (let c = 0; c < 3; c++) data[at + c] = result[c * count + i] * 255;
      i++;
    }
  }
  return image;
}

async function show(file) {
  const bitmap = await createImageBitmap(file);
  const { width, height } = bitmap;
  if (width * height > MAX_PIXELS) throw new Error(`it has more than ${MAX_PIXELS / 1e6} megapixels`);
  say("Working…");
  const { session, backend } = await ready;
  const [before, after] = ["before", "after"].map((id) =>
    Object.assign(element(id), { width, height }).getContext("2d"));
  before.drawImage(bitmap, 0, 0);
  const started = performance.now();
  after.putImageData(await dehaze(session, before.getImageData(0, 0, width, height)), 0, 0);
  const milliseconds = Math.round(performance.now() - started);

  const jpeg = file.type === "image/jpeg";
  const blob = await new Promise((done) => after.canvas.toBlob(done, jpeg ? file.type : "image/png", 0.95));
  const save = element("save");
  URL.revokeObjectURL(save.href);
  save.href = URL.createObjectURL(blob);
  save.download = `${file.name.replace(/\.[^.]*$/, "")}-clear.${jpeg ? "jpg" : "png"}`;
  save.hidden = element("view").hidden = false;
  element("hint").hidden = true;
  say(`Done: ${width}×${height} in ${milliseconds} ms with ${backend}. Drag across the picture to compare.`);
}

say("Loading the model…");
const ready = start();
ready.then(() => say("Ready."), (error) => say(`The model did not load: ${error.message ?? error}`));

let queue = Promise.resolve(); // a session runs one photo at a time
function enqueue(file) {
  if (!file) return;
  queue = queue.then(() => show(file)).catch((error) => say(`Can't use ${file.name}: ${error.message ?? error}`));
}

element("file").onchange = (event) => enqueue(event.target.files[0]);
element("split").oninput = (event) => element("view").style.setProperty("--split", `${event.target.value}%`);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  enqueue(event.dataTransfer.files[0]);
};
