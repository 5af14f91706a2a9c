/* Dehazes NV12 frames (BT.601, limited range) from standard input to standard output.
 *
 *   zoo export dehaze_lite --core --precision int8 -o core.onnx
 *   cc -O2 dehaze_nv12.c -I$ORT/include -L$ORT/lib -lonnxruntime -lm -o dehaze_nv12
 *   ./dehaze_nv12 core.onnx 1920 1080 < hazy.nv12 > clear.nv12
 */
#include <math.h>

#include "core.h"

enum { SIDE = 192, BLOCK = 4, GAIN_SCALE = 16, MAPS_ZERO = 181 };
static const float MAPS_STEP = 1.2f / 255;
static const float ZERO[3] = {16, 128, 128};
static const float TO_YUV[3][3] = {{65.481f, 128.553f, 24.966f}, {-37.797f, -74.203f, 112}, {112, -93.786f, -18.214f}};
static const float TO_RGB[3][3] = {{1 / 219.f, 0, 1.402f / 224}, {1 / 219.f, -0.344136f / 224, -0.714136f / 224}, {1 / 219.f, 1.772f / 224, 0}};

typedef struct {
  uint8_t *data;
  int width, height, step; /* `step` bytes from one sample to the next */
} Plane;

typedef struct {
  int first, second;
  float share;
} Tap;

/* Where place `i` of `count` lies among `length`, with pixel centres aligned. */
static Tap tap(int i, int count, int length) {
  float place = clip((i + 0.5f) * length / count - 0.5f, 0, length - 1);
  int first = (int)place;
  return (Tap){first, first + (first < length - 1), place - first};
}

static float mix(float a, float b, float share) { return a + share * (b - a); }

/* The mean of 4×4 bilinear samples. */
static float average(Plane plane, int row, int column) {
  float sum = 0;
  for (int i = 0; i < BLOCK * BLOCK; i++) {
    Tap y = tap(row * BLOCK + i / BLOCK, SIDE * BLOCK, plane.height);
    Tap x = tap(column * BLOCK + i % BLOCK, SIDE * BLOCK, plane.width);
    const uint8_t *top = plane.data + y.first * plane.width * plane.step;
    const uint8_t *bottom = plane.data + y.second * plane.width * plane.step;
    int a = x.first * plane.step, b = x.second * plane.step;
    sum += mix(mix(top[a], top[b], x.share), mix(bottom[a], bottom[b], x.share), y.share);
  }
  return sum / (BLOCK * BLOCK);
}

static void apply(Plane plane, float gain[SIDE][SIDE], float offset[SIDE][SIDE], float low, float high) {
  for (int row = 0; row < plane.height; row++) {
    Tap y = tap(row, plane.height, SIDE);
    float gains[SIDE], offsets[SIDE];
    for (int i = 0; i < SIDE; i++) {
      gains[i] = mix(gain[y.first][i], gain[y.second][i], y.share);
      offsets[i] = mix(offset[y.first][i], offset[y.second][i], y.share);
    }
    for (int column = 0; column < plane.width; column++) {
      Tap x = tap(column, plane.width, SIDE);
      uint8_t *sample = plane.data + (row * plane.width + column) * plane.step;
      float value = *sample * mix(gains[x.first], gains[x.second], x.share) + mix(offsets[x.first], offsets[x.second], x.share);
      *sample = (uint8_t)(clip(value, low, high) + 0.5f);
    }
  }
}

int main(int count, char **arguments) {
  static float guide[SIDE][SIDE][3], gain[SIDE][SIDE], offsets[3][SIDE][SIDE];
  static uint8_t bytes[SIDE][SIDE][3], maps[SIDE][SIDE][4];
  int width = count == 4 ? atoi(arguments[2]) : 0, height = count == 4 ? atoi(arguments[3]) : 0;
  if (width < 2 || height < 2 || width > 16384 || height > 16384 || width % 2 || height % 2)
    fail("usage: dehaze_nv12 CORE WIDTH HEIGHT, with even sides");
  open_core(arguments[1]);
  size_t size = (size_t)width * height * 3 / 2;
  uint8_t *frame = allocate(size), *chroma = frame + width * height;
  Plane planes[3] = {{frame, width, height, 1}, {chroma, width / 2, height / 2, 2}, {chroma + 1, width / 2, height / 2, 2}};

  while (read_frame(frame, size)) {
    for (int y = 0; y < SIDE; y++)
      for (int x = 0; x < SIDE; x++) {
        float yuv[3];
        for (int p = 0; p < 3; p++) yuv[p] = average(planes[p], y, x) - ZERO[p];
        for (int c = 0; c < 3; c++) {
          guide[y][x][c] = clip(TO_RGB[c][0] * yuv[0] + TO_RGB[c][1] * yuv[1] + TO_RGB[c][2] * yuv[2], 0, 1);
          bytes[y][x][c] = (uint8_t)lrintf(guide[y][x][c] * 255);
        }
      }
    run_core(SIDE, SIDE, (Port){"guide", &bytes[0][0][0], 3}, (Port){"maps", &maps[0][0][0], 4});

    /* A gain on all three colours is the same gain on Y, U and V. Only the offset needs converting. */
    for (int y = 0; y < SIDE; y++)
      for (int x = 0; x < SIDE; x++) {
        float extra = (maps[y][x][0] - MAPS_ZERO) * MAPS_STEP * GAIN_SCALE;
        gain[y][x] = 1 + extra;
        for (int p = 0; p < 3; p++) {
          offsets[p][y][x] = -extra * ZERO[p];
          for (int c = 0; c < 3; c++)
            offsets[p][y][x] += TO_YUV[p][c] * ((maps[y][x][1 + c] - MAPS_ZERO) * MAPS_STEP - extra * guide[y][x][c]);
        }
      }
    for (int p = 0; p < 3; p++) apply(planes[p], gain, offsets[p], p ? 0 : 16, p ? 255 : 235);
    if (fwrite(frame, 1, size, stdout) < size || fflush(stdout)) fail("can't write");
  }
  return 0;
}
