// The host's steps around the core, as in docs/devices.md.
"use strict";

const SAMPLED_SIDE = 768;
const GAIN_SCALE = 16;
const FAINTEST = 8; // under this opacity, a pixel's colour means nothing

// The network sees only the rows and columns with something visible, mirrored into the gaps as in
// Python. `source(y)` has the offset in `data` of each pixel of that part's row `y`.
function visiblePart({ data, width, height }) {
  const shows = (row, col) => data[4 * (row * width + col) + 3] >= FAINTEST;
  const [allRows, allCols] = [height, width].map((length) => Array.from({ length }, (_, i) => i));
  const rows = allRows.filter((row) => allCols.some((col) => shows(row, col)));
  const cols = allCols.filter((col) => rows.some((row) => shows(row, col)));
  function source(y) {
    const [row, count] = [rows[y], cols.length];
    const [offsets, nearest] = [new Uint32Array(count), new Int32Array(count)];
    for (let x = 0, left = -count; x < count; x++) nearest[x] = left = shows(row, cols[x]) ? x : left;
    for (let x = count - 1, right = 2 * count; x >= 0; x--) {
      if (nearest[x] === x) right = x;
      const edge = x - nearest[x] <= right - x ? nearest[x] : right;
      const mirrored = Math.min(Math.max(2 * edge - x, 0), count - 1);
      offsets[x] = 4 * (row * width + cols[shows(row, cols[mirrored]) ? mirrored : edge]);
    }
    return offsets;
  }
  return { rows, cols, source };
}

// For each of `count` places, its two neighbours among `length`, and the second one's share.
function taps(count, length) {
  const [first, second, share] = [new Uint32Array(count), new Uint32Array(count), new Float32Array(count)];
  for (let i = 0; i < count; i++) {
    const place = Math.min(Math.max((i + 0.5) * length / count - 0.5, 0), length - 1);
    first[i] = place;
    second[i] = Math.min(first[i] + 1, length - 1);
    share[i] = place - first[i];
  }
  return { first, second, share };
}

function makeGuide({ data }, { rows, cols, source }, side) {
  const [guide, block] = [new Float32Array(side * side * 3), SAMPLED_SIDE / side];
  const [down, across] = [rows, cols].map(({ length }) => taps(SAMPLED_SIDE, length));
  for (let y = 0; y < SAMPLED_SIDE; y++) {
    for (const [row, weight] of [[down.first[y], 1 - down.share[y]], [down.second[y], down.share[y]]]) {
      const [offsets, scale, start] = [source(row), weight / (255 * block * block), Math.floor(y / block) * side];
      for (let x = 0; x < SAMPLED_SIDE; x++) {
        const a = offsets[across.first[x]], b = offsets[across.second[x]], at = 3 * (start + (x / block | 0));
        for (let c = 0; c < 3; c++) guide[at + c] += scale * (data[a + c] + across.share[x] * (data[b + c] - data[a + c]));
      }
    }
  }
  return guide;
}

// The core's output → each pixel's gain, and its offsets in 8-bit levels.
function gainAndOffset(guide, output) {
  const maps = new Float32Array(output.length);
  for (let i = 0; i < output.length / 4; i++) {
    const extra = output[4 * i] * GAIN_SCALE;
    maps[4 * i] = 1 + extra;
    for (let c = 0; c < 3; c++) maps[4 * i + 1 + c] = 255 * (output[4 * i + 1 + c] - extra * guide[3 * i + c]);
  }
  return maps;
}

// In place.
function applyMaps({ data, width }, { rows, cols }, maps, side) {
  const [down, across] = [rows, cols].map(({ length }) => taps(length, side));
  const line = new Float32Array(4 * side);
  rows.forEach((row, y) => {
    const [top, bottom] = [down.first[y] * line.length, down.second[y] * line.length];
    for (let i = 0; i < line.length; i++) line[i] = maps[top + i] + down.share[y] * (maps[bottom + i] - maps[top + i]);
    for (let x = 0; x < cols.length; x++) {
      const a = 4 * across.first[x], b = 4 * across.second[x], share = across.share[x], at = 4 * (row * width + cols[x]);
      if (data[at + 3] < FAINTEST) continue;
      const gain = line[a] + share * (line[b] - line[a]);
      for (let c = 1; c < 4; c++) data[at + c - 1] = gain * data[at + c - 1] + line[a + c] + share * (line[b + c] - line[a + c]);
    }
  });
}

// Where the guide stands still, the maps may only drift, so that noise does not make them flicker.
function steady(maps, guide, last) {
  for (let i = 0; i < guide.length / 3; i++) {
    let change = 0;
    for (let c = 3 * i; c < 3 * i + 3; c++) change = Math.max(change, Math.abs(guide[c] - last.guide[c]));
    const kept = 0.8 * Math.min(Math.max((4 - 255 * change) / 3, 0), 1);
    for (let c = 4 * i; c < 4 * i + 4; c++) maps[c] += kept * (last.maps[c] - maps[c]);
  }
}

function blended(before, after, strength) {
  if (strength === 1) return after;
  const result = new ImageData(before.width, before.height);
  for (let i = 0; i < result.data.length; i++) result.data[i] = before.data[i] + strength * (after.data[i] - before.data[i]);
  return result;
}
