/* Turns MIPI RAW10 frames from standard input into linear RGB, as rows of 32-bit floats, on standard output.
 * A frame is RGGB and starts with two short rows. Its sides divide by four.
 *
 *   zoo export svc_nano --core --precision int8 -o core.onnx
 *   cc -O2 hdr_raw10.c -I$ORT/include -L$ORT/lib -lonnxruntime -lm -o hdr_raw10
 *   ./hdr_raw10 core.onnx 1920 1080 64 1023 16 < frames.raw > frames.f32
 */
#include <math.h>

#include "core.h"

enum { LEVELS = 1024 };
static const float MU = 2000;

int main(int count, char **arguments) {
  if (count != 7 && count != 8) fail("usage: hdr_raw10 CORE WIDTH HEIGHT BLACK WHITE RATIO [STRIDE]");
  int width = atoi(arguments[2]), height = atoi(arguments[3]);
  if (width < 4 || height < 4 || width > 16384 || height > 16384 || width % 4 || height % 4)
    fail("the sides must divide by four");
  int stride = count == 8 ? atoi(arguments[7]) : width / 4 * 5, across = width / 4, down = height / 4;
  float black = atof(arguments[4]), white = atof(arguments[5]), ratio = atof(arguments[6]);
  if (stride < across * 5 || !(black < white) || !(ratio > 1)) fail("check the stride, the levels and the ratio");
  open_core(arguments[1]);

  /* The host's whole part: a table for each kind of row before the core, and one after it. */
  static uint8_t values[2][LEVELS], flags[LEVELS];
  static float radiances[256];
  for (int raw = 0; raw < LEVELS; raw++) {
    float z = clip((raw - black) / (white - black), 0, 1);
    for (int is_long = 0; is_long < 2; is_long++)
      values[is_long][raw] = (uint8_t)lrintf(255 * log1pf(MU * z / (is_long ? ratio : 1)) / log1pf(MU));
    flags[raw] = (uint8_t)lrintf(255 * clip((z - 0.96f) / 0.02f, 0, 1));
  }
  for (int q = 0; q < 256; q++) radiances[q] = (powf(MU + 1, q / 255.f) - 1) / MU;

  size_t size = (size_t)stride * height, cell_count = (size_t)across * down;
  uint8_t *frame = allocate(size), *cells = allocate(cell_count * 32), *rgb = allocate(cell_count * 48);
  float *line = allocate(width * 3 * sizeof(float));
  while (read_frame(frame, size)) {
    for (int y = 0; y < height; y++)
      for (int x = 0; x < width; x++) {
        /* Four pixels' top eight bits, and then a byte with their lowest two. */
        const uint8_t *group = frame + (size_t)y * stride + x / 4 * 5;
        int raw = group[x % 4] << 2 | (group[4] >> 2 * (x % 4) & 3);
        uint8_t *pixel = cells + ((size_t)(y / 4) * across + x / 4) * 32 + 2 * (4 * (y % 4) + x % 4);
        pixel[0] = values[y % 4 >= 2][raw];
        pixel[1] = flags[raw];
      }
    run_core(down, across, (Port){"cells", cells, 32}, (Port){"log_rgb", rgb, 48});
    for (int y = 0; y < height; y++) {
      for (int i = 0; i < width * 3; i++)
        line[i] = radiances[rgb[((size_t)(y / 4) * across + i / 12) * 48 + 12 * (y % 4) + i % 12]];
      if (fwrite(line, 3 * sizeof(float), width, stdout) < (size_t)width) fail("can't write");
    }
    fflush(stdout);
  }
  return 0;
}
