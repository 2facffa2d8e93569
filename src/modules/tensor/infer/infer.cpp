#include <fmt/core.h>

#include "framelane/derivation.h"
#include "framelane/module.h"
#include "modules/tensor/infer/binding.h"
#include "modules/tensor/infer/engine_choice.h"
#include "modules/tensor/infer/host_steps.h"
#include "modules/tensor/infer/network.h"
#include "modules/tensor/onnx/rebatch.h"
#include "modules/tensor/parts/specs.h"

namespace framelane::infer {
namespace {

Facts probe(const Properties& properties) {
  const auto model = onnx::load_model(properties.text("model"));
  std::vector<TensorSpec> inputs = declared_inputs(*model);
  if (!has_open_axes(inputs)) tensor::pack(inputs);
  return {.state = model, .takes = std::make_shared<TensorSet>(TensorSet{std::move(inputs)})};
}

std::string shapes_of(const std::vector<TensorSpec>& specs) {
  std::vector<onnx::Shape> shapes;
  shapes.reserve(specs.size());
  for (const TensorSpec& spec : specs) shapes.push_back(spec.shape);
  return format_shapes(shapes);
}

bool is_run_of_bytes(const std::vector<TensorSpec>& specs) {
  return specs.size() == 1 && specs[0].element == ElementType::U8 && specs[0].shape.size() == 1;
}

void derive_shapes(Derivation& derivation, const std::vector<TensorSpec>& declared) {
  const std::vector<TensorSpec>& arriving = derivation.contract.inputs;
  const bool says_shapes = !arriving.empty() && !has_open_axes(arriving) &&
                           (!is_run_of_bytes(arriving) || is_run_of_bytes(declared));
  if (says_shapes) {
    derivation.infer("shapes", shapes_of(match_inputs(declared, arriving)), "the arriving tensors");
  } else if (!has_open_axes(declared)) {
    derivation.infer("shapes", shapes_of(declared), "the model");
  }
  derivation.require("shapes");
}

void check_batch(Derivation& derivation, const Network& network) {
  const Properties& properties = derivation.properties();
  if (!properties.has("batch") || properties.integer("batch") == 1) return;
  if (has_certain_outputs(network) && onnx::rebatch(*network.model, network.shapes)) return;
  derivation.issues.push_back(
      {.severity = Severity::Info,
       .code = "I_FRAMES_RUN_SINGLY",
       .message = "ONNX Runtime would run a batch's frames one by one, since the model's operators "
                  "might mix them up"});
}

void check_run_of_bytes(const std::vector<TensorSpec>& arriving, const Network& network) {
  if (!is_run_of_bytes(arriving) || has_open_axes(arriving)) return;
  if (holds_packed(arriving, network.inputs)) return;
  throw Error("E525",
              fmt::format("the model '{}' takes {} bytes, but is given {}", network.model->path,
                          tensor::byte_size(network.inputs), arriving[0].shape[0]),
              "Give each frame all of the model's inputs, back to back.");
}

/// Replaces those of any network further upstream.
Properties with_notes_of(const onnx::Model& model, const Properties& upstream) {
  Properties notes;
  for (const auto& [name, value] : upstream.values()) {
    if (!name.starts_with("model.")) notes.set(name, value);
  }
  notes.set("model", model.path);
  for (const auto& [key, value] : model.metadata) notes.set("model." + key, value);
  return notes;
}

void derive(Derivation& derivation) {
  const auto model = onnx::load_model(derivation.properties().text("model"));
  derive_shapes(derivation, declared_inputs(*model));
  Network network = make_network(model, parse_shapes(derivation.properties().text("shapes")));
  check_run_of_bytes(derivation.contract.inputs, network);
  network.outputs = find_outputs(network);
  check_batch(derivation, network);

  const GpuChoice choice = choose_gpu_engine(network, derivation.properties().text("engine"));
  derivation.infer("gpu_engine", choice.engine, "the finding that " + choice.reason);
  if (derivation.arriving.frame_count == 1) {
    derivation.suggest("threads", int64_t{0}, "a run of one frame");
  }
  derivation.suggest("threads", int64_t{1}, "default");

  Contract& contract = derivation.contract;
  if (contract.inputs.empty()) contract.inputs = network.inputs;
  contract.outputs = network.outputs;
  contract.notes = with_notes_of(*model, contract.notes);
}

std::string cuda_objection(const Properties& properties, const Facts&) {
  if (properties.text("gpu_engine") != "none") return {};
  Network network = planned_network(properties);
  network.outputs = find_outputs(network);
  return choose_gpu_engine(network, properties.text("engine")).reason;
}

std::vector<PropertySpec> properties() {
  return {
      {.name = "model", .key_class = KeyClass::Required, .help = "The ONNX file."},
      {.name = "engine",
       .type = PropertyType::Choice,
       .default_value = std::string("auto"),
       .choices = {"auto", "onnxruntime", "cudnn"},
       .help = "What runs the model on a GPU. On the CPU, ONNX Runtime always does."},
      {.name = "gpu_engine",
       .type = PropertyType::Choice,
       .key_class = KeyClass::Derived,
       .choices = {"cudnn", "tensorrt", "cuda", "none"},
       .help = "What `engine` comes to for this model: cuDNN, one of ONNX Runtime's providers, or "
               "none, which keeps it on the CPU."},
      {.name = "shapes",
       .key_class = KeyClass::Derived,
       .help = "The shape of each input, as 1x3x640x640,1x2, for a model with open axes whose "
               "tensors arrive as plain bytes."},
      {.name = "batch",
       .type = PropertyType::Int,
       .key_class = KeyClass::Derived,
       .min = 1,
       .max = 256,
       .help = "The most frames, of any streams, to run at once: 16 on a GPU and 1 on the CPU "
               "unless set. A frame never waits for others while the engine is idle."},
      {.name = "threads",
       .type = PropertyType::Int,
       .key_class = KeyClass::Derived,
       .min = 0,
       .max = 1024,
       .help = "The cores that share one batch on the CPU; 0 is all. With 1, the usual, each core "
               "runs a frame of its own. More shorten each frame's delay."}};
}

const Registration kInfer([](Registry& registry) {
  registry.add({.name = "Infer",
                .category = Category::Analytics,
                .help = "Runs a neural network from an ONNX file on each frame's tensors.",
                .tags = {"function:inference", "backend:cpu", "backend:cuda", "media:tensor"},
                .pins = {.inputs = {{.name = "input", .kinds = {FrameKind::Tensor}}},
                         .outputs = {{.name = "output", .kinds = {FrameKind::Tensor}}}},
                .properties = properties(),
                .cost = {.cpu = 30'000, .cuda = 500, .cuda_start = 1'000'000},
                .probe = probe,
                .derive = derive,
                .create = make_host_stages,
                .has_cuda = true,
                .cuda_objection = cuda_objection,
                .shares_graph = [](const Properties& properties) {
                  return properties.text("gpu_engine") == "cudnn";
                }});
});

}  // namespace
}  // namespace framelane::infer
