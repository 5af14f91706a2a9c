// Decodes, runs the model and encodes, off the page's thread. It follows pixels.js in one script.

const PREVIEW_SIDE = 1600;
const MOST_PIXELS = { core: 65e6, whole: 30e6 }; // what a phone's memory, and WebAssembly's, hold
let unproven; // a session on WebGPU, until it has agreed with WebAssembly
let ort, session, side; // `side` is the guide's, if the model is a core
let held; // the photo: `before` and `after`, at full size and for the preview
let backend = "WebAssembly";
let last; // the frame before

async function download(base, name) {
  const response = await fetch(new URL(name, base)).catch(() => null);
  if (!response?.ok) throw new Error(`${name}: ${response ? `status ${response.status}` : "no answer"}`);
  return response.arrayBuffer();
}

// Modules go through blobs, since some servers give them the wrong type.
const asModule = (bytes) => URL.createObjectURL(new Blob([bytes], { type: "text/javascript" }));

async function start({ base, wanted }) {
  const names = ["ort.webgpu.min.mjs", "ort-wasm-simd-threaded.asyncify.mjs", "runtime.gzip", "model.onnx"];
  const [main, loader, packed, model] = await Promise.all(names.map((name) => download(base, name)));
  ort = await import(asModule(main));
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  ort.env.wasm.wasmBinary = await new Response(unpacked).arrayBuffer();
  ort.env.wasm.wasmPaths = { mjs: asModule(loader), wasm: new URL(names[2], base).href };
  ort.env.wasm.numThreads = 1;
  const adapter = wanted === "wasm" ? null : await navigator.gpu?.requestAdapter();
  // A software adapter is far slower than WebAssembly.
  const useGpu = Boolean(adapter) && (wanted === "webgpu" || !adapter.info?.isFallbackAdapter);
  session = await ort.InferenceSession.create(model, { executionProviders: ["wasm"] });
  // With channels last, its convolution of six channels is wrong.
  const onGpu = { executionProviders: [{ name: "webgpu", preferredLayout: "NCHW" }, "wasm"] };
  unproven = useGpu && await ort.InferenceSession.create(model, onGpu).catch(() => null);
  side = session.inputNames[0] === "guide" ? session.inputMetadata[0].shape[1] : 0;
  return {};
}

async function run(values, shape) {
  const feed = { [session.inputNames[0]]: new ort.Tensor("float32", values, shape) };
  const on = async (each) => (await each.run(feed))[each.outputNames[0]].data;
  const data = await on(session);
  if (Number.isNaN(data[0])) throw new Error("the network gave no valid result. Add ?backend=wasm to the address.");
  if (unproven && data.some(Boolean)) { // a clear photo's maps are all zero, and prove nothing
    const other = await on(unproven).catch(() => null);
    if (other?.every((x, i) => Math.abs(x - data[i]) < 0.004)) [session, backend] = [unproven, "WebGPU"];
    unproven = null;
  }
  return data;
}

// For a network that gives pixels. In place.
async function restoreWhole({ data, width }, { rows, cols, source }) {
  const count = rows.length * cols.length, planes = new Float32Array(3 * count);
  rows.forEach((_, y) => source(y).forEach((at, x) => {
    for (let c = 0; c < 3; c++) planes[c * count + y * cols.length + x] = data[at + c] / 255;
  }));
  const result = await run(planes, [1, 3, rows.length, cols.length]);
  rows.forEach((row, y) => cols.forEach((col, x) => {
    const at = 4 * (row * width + col);
    if (data[at + 3] >= FAINTEST) for (let c = 0; c < 3; c++) data[at + c] = 255 * result[c * count + y * cols.length + x];
  }));
}

async function dehaze(before, isLive) {
  const [after, part] = [new ImageData(before.data.slice(), before.width), visiblePart(before)];
  if (part.rows.length && !side) await restoreWhole(after, part);
  if (part.rows.length && side) {
    const guide = makeGuide(before, part, side);
    const maps = gainAndOffset(guide, await run(guide, [1, side, side, 3]));
    if (isLive && last) steady(maps, guide, last);
    last = { guide, maps };
    applyMaps(after, part, maps, side);
  }
  return after;
}

function pixelsOf(bitmap, longest = Infinity) {
  const scale = Math.min(1, longest / Math.max(bitmap.width, bitmap.height));
  const [width, height] = [bitmap.width, bitmap.height].map((length) => Math.max(1, Math.round(length * scale)));
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
  return context.getImageData(0, 0, width, height);
}

async function whyUnreadable(file) {
  if (!file.size) return "it is empty. Copy it again.";
  const head = new TextDecoder("latin1").decode(await file.slice(0, 16).arrayBuffer());
  if (/^.{4}ftyp(hei|hev|mif)/s.test(head)) return "this browser can't read HEIC. Save it as JPEG, or use zoo dehaze.";
  if (/^(II|MM|FUJI|.{4}ftypcrx)/s.test(head)) return "browsers can't read TIFF or raw files. Save it as JPEG, or use zoo dehaze.";
  if (/^(ÿØ|.PNG|RIFF|GIF8|BM|.{4}ftypavi)/s.test(head)) return "it is cut short or damaged. Copy or export it again.";
  return "it is not a photo. Choose a JPEG, PNG, WebP or AVIF file, or a video.";
}

async function open({ file, strength }) {
  held = null;
  const bitmap = await createImageBitmap(file).catch(async () => { throw new Error(await whyUnreadable(file)); });
  const { width, height } = bitmap, most = MOST_PIXELS[side ? "core" : "whole"];
  if (width * height > most) throw new Error(`it has more than ${most / 1e6} megapixels. Shrink it, or use zoo dehaze.`);
  const before = pixelsOf(bitmap), after = await dehaze(before, false);
  const small = await Promise.all([before, after].map(async (x) => pixelsOf(await createImageBitmap(x), PREVIEW_SIDE)));
  held = { before, after, small };
  return { width, height, before: await createImageBitmap(small[0]), ...await preview({ strength }) };
}

async function preview({ strength }) {
  return { after: await createImageBitmap(blended(...held.small, strength)) };
}

async function encode({ strength, type }) {
  const canvas = new OffscreenCanvas(held.before.width, held.before.height);
  canvas.getContext("2d").putImageData(blended(held.before, held.after, strength), 0, 0);
  return { blob: await canvas.convertToBlob({ type, quality: 0.95 }) };
}

async function frame({ frame: bitmap, side: longest, strength, isFirst }) {
  const before = pixelsOf(bitmap, longest), after = blended(before, await dehaze(before, !isFirst), strength);
  return { before: await createImageBitmap(before), after: await createImageBitmap(after) };
}

const JOBS = { start, open, preview, encode, frame };
let queue = Promise.resolve(); // answers keep the order of the questions
onmessage = ({ data }) => {
  queue = queue.then(() => JOBS[data.job](data)).then(
    (answer) => postMessage({ ...answer, backend }, Object.values(answer).filter((x) => x instanceof ImageBitmap)),
    (error) => postMessage({ error: error instanceof RangeError ? "there is too little memory for it. Shrink it." : `${error.message ?? error}` }),
  );
};
