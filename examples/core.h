/* Running a core through ONNX Runtime's C interface: one 8-bit tensor in, and one out. */
#include <onnxruntime_c_api.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static const OrtApi *ort;
static OrtSession *session;
static OrtMemoryInfo *memory;

static void fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void check(OrtStatus *status) {
  if (status) fail(ort->GetErrorMessage(status));
}

static void *allocate(size_t bytes) {
  void *block = calloc(bytes, 1);
  if (!block) fail("out of memory");
  return block;
}

/* An accelerator's provider would be added to `options` here. */
static void open_core(const char *path) {
  OrtEnv *env;
  OrtSessionOptions *options;
  ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  check(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "core", &env));
  check(ort->DisableTelemetryEvents(env));
  check(ort->CreateSessionOptions(&options));
  check(ort->AddSessionConfigEntry(options, "session.x64quantprecision", "1"));
  check(ort->CreateSession(env, path, options, &session));
  check(ort->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
  ort->ReleaseSessionOptions(options);
}

typedef struct {
  const char *name;
  uint8_t *data;
  int channels;
} Port;

static void run_core(int height, int width, Port in, Port out) {
  OrtValue *tensors[2];
  Port ports[2] = {in, out};
  for (int i = 0; i < 2; i++) {
    int64_t shape[4] = {1, height, width, ports[i].channels};
    size_t bytes = (size_t)height * width * ports[i].channels;
    check(ort->CreateTensorWithDataAsOrtValue(memory, ports[i].data, bytes, shape, 4,
                                              ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8, &tensors[i]));
  }
  check(ort->Run(session, NULL, &in.name, (const OrtValue *const *)tensors, 1, &out.name, 1, &tensors[1]));
  for (int i = 0; i < 2; i++) ort->ReleaseValue(tensors[i]);
}

/* 0 at the end of the input. */
static int read_frame(uint8_t *frame, size_t bytes) {
  size_t got = fread(frame, 1, bytes, stdin);
  if (got && got < bytes) fail("the input ends in the middle of a frame");
  return got > 0;
}

static float clip(float value, float low, float high) { return value < low ? low : value > high ? high : value; }
