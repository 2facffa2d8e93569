#include <fmt/core.h>

#include <cstddef>
#include <utility>

#include "core/property_specs.h"
#include "framelane/module.h"
#include "framelane/record_text.h"
#include "framelane/tensor.h"
#include "modules/barcode/scanner.h"

namespace framelane::barcode {
namespace {

struct Record {
  Box box;
  Corners corners;
};

const std::shared_ptr<const RecordLayout>& record_layout() {
  static const auto layout = std::make_shared<const RecordLayout>(
      RecordLayout{.name = "barcodes",
                   .size = sizeof(Record),
                   .fields = {{"box", ElementType::F32, offsetof(Record, box), 4},
                              {"corners", ElementType::F32, offsetof(Record, corners), 8, 2}}});
  return layout;
}

std::string hexadecimal(std::string_view bytes) {
  std::string digits;
  for (const unsigned char byte : bytes) digits += fmt::format("{:02x}", byte);
  return digits;
}

std::shared_ptr<const RecordText> text_of(const std::vector<Code>& codes) {
  RecordText text{record_layout(), {{"text"}, {"format"}, {"bytes"}}};
  for (const Code& code : codes) {
    text.fields[0].values.push_back(code.text);
    text.fields[1].values.push_back(code.format);
    text.fields[2].values.push_back(hexadecimal(code.bytes));
    if (&code != codes.data()) text.plain += '\n';
    text.plain += code.is_binary ? code.bytes : code.text;
  }
  return std::make_shared<const RecordText>(std::move(text));
}

/// It takes any pixel format, so that the picture that travels on keeps its colours.
class ReadStep final : public Step {
 public:
  explicit ReadStep(const Properties& properties)
      : formats_(properties.text("formats")), thorough_(properties.flag("thorough")) {}

  void process(Frame frame, StepContext& context) override {
    const std::vector<Code> codes = scan(frame->payload.image(), formats_, thorough_);
    if (codes.size() == kMostCodes) {
      context.report(
          {.severity = Severity::Warning,
           .code = "W951",
           .message = fmt::format("{} has {} codes, which is the limit, so more may be unread",
                                  describe(frame->info), codes.size()),
           .fix = "Read it in parts, with Crop."});
    }
    FrameData result = *frame;
    result.attach({.name = std::string(kPictureAttachment), .payload = frame->payload});
    result.attach(text_of(codes));
    result.payload =
        context.allocate(RecordsFormat{record_layout(), codes.size()}, MemoryType::Host);
    auto* record = reinterpret_cast<Record*>(result.payload.planes[0].data);
    for (const Code& code : codes) *record++ = {box_around(code.corners), code.corners};
    context.emit(make_frame(std::move(result)));
  }

 private:
  const std::string formats_;
  const bool thorough_;
};

ModuleSchema reader_schema() {
  ModuleSchema schema;
  schema.name = "QRReader";
  schema.category = Category::Analytics;
  schema.help = "Reads every QR code and barcode in each picture: its text, format and corners.";
  schema.tags = {"function:detect", "function:qr", "function:barcode",
                 "backend:cpu",     "media:image", "format:raw"};
  schema.pins.inputs.push_back(
      {.name = "input", .kinds = {FrameKind::Image}, .memory = PinMemory::Host});
  schema.pins.outputs.push_back({.name = "output",
                                 .kinds = {FrameKind::Records},
                                 .memory = PinMemory::Host,
                                 .attachments = {std::string(kPictureAttachment)}});
  schema.properties = {
      {.name = "formats",
       .default_value = "",
       .help = "The kinds to look for, such as QRCode,EAN-13. Empty is all of them."},
      flag_property("thorough", true,
                    "Whether to look also for codes that are light on dark, blurred or in a "
                    "corner. It takes several times as long.")};
  schema.cost = {.cpu = 50'000};
  schema.configure = [](const Properties& properties, Pins& /*pins*/) {
    check_formats(properties.text("formats"));
  };
  schema.create = [](const StepSetup& setup) {
    return make_stages(std::make_unique<ReadStep>(setup.properties));
  };
  return schema;
}

const Registration kQrReader([](Registry& registry) { registry.add(reader_schema()); });

}  // namespace
}  // namespace framelane::barcode
