import * as ort from "./ort.webgpu.min.mjs";

const MAX_PIXELS = 30e6; // WebAssembly's memory holds about this much
const element = (id) => document.getElementById(id);
const say = (text) => { element("status").textContent = text; };

async function start() {
  const adapter = await navigator.gpu?.requestAdapter();
  // A software adapter is far slower than WebAssembly.
  const useGpu = Boolean(adapter) && !adapter.info?.isFallbackAdapter;
  const executionProviders = useGpu ? ["webgpu", "wasm"] : ["wasm"];
  const session = await ort.InferenceSession.create("model.onnx", { executionProviders });
  return { session, backend: useGpu ? "WebGPU" : "WebAssembly" };
}

async function dehaze(session, image) {
  const { data, width, height } = image;
  const count = width * height;
  const planes = new Float32Array(3 * count);
  for (let channel = 0; channel < 3; channel++) {
    for (let i = 0; i < count; i++) planes[channel * count + i] = data[4 * i + channel] / 255;
  }
  const { clear } = await session.run({ photo: new ort.Tensor("float32", planes, [1, 3, height, width]) });
  const result = clear.data;
  if (Number.isNaN(result[0])) throw new Error("the network gave no valid result");
  for (let channel = 0; channel < 3; channel++) {
    for (let i = 0; i < count; i++) data[4 * i + channel] = result[channel * count + i] * 255;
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
